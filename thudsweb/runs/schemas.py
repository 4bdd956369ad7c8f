"""The shapes of the runs API, for its OpenAPI page. `Query` does the checking, so that every way in refuses alike."""

from typing import Annotated, Any, get_type_hints
from uuid import UUID

from ninja import Field, Schema
from pydantic import ConfigDict, SkipValidation, StrictBool, create_model

from miner.query import Query


class _RunOptions(Schema):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"example": {"dataset": "ID", "k": 20, "batch": "1w", "window": 4}}
    )

    dataset: UUID
    name: str = ""
    pace: SkipValidation[float] = Field(0, description="Seconds between windows; 0 is full speed.")
    follow: StrictBool = Field(False, description="Go on whenever the dataset changes.")


_SETTINGS: dict[str, Any] = {
    name: (kind | None if kind in (str, str | None) else Annotated[kind, SkipValidation], None)
    for name, kind in get_type_hints(Query).items()
}
NewRun: Any = create_model("NewRun", __base__=_RunOptions, **_SETTINGS)


class Pace(Schema):
    pace: SkipValidation[float]


class Follow(Schema):
    follow: StrictBool = True


class RunState(Schema):
    id: str
    url: str
    name: str
    dataset: str
    status: str = Field(description="queued, running, paused, done, cancelled or failed")
    query: dict[str, Any]
    pace: float
    follow: bool
    newer_data: bool = Field(description="Whether the dataset has changed since the version that this run mines.")
    primary: str | None = Field(description="The run that this one is linked to.")
    first_window: int = Field(description="The oldest window that is kept.")
    next_window: int = Field(description="Every kept window before this one can be read.")
    total_windows: int | None = Field(description="Null on a stream.")
    mining_seconds: float
    shared: bool
    error: str | None
    notice: str | None = Field(description="Why the run is waiting, in plain words.")
    notice_kind: str | None
    revision: int
    created: str
    mined_at: str | None = Field(description="When the newest window was mined.")
    revised_at: str | None = Field(description="When stored windows were last replaced or withdrawn.")
    finished: str | None


class RunDetail(RunState):
    lag: int | None = Field(description="A stream's baskets that are not yet mined.")


class RunList(Schema):
    runs: list[RunState]
    more: bool


class WindowPage(Schema):
    windows: list[dict[str, Any]]
    more: bool


class SummaryPage(Schema):
    summaries: list[dict[str, Any]]
    more: bool


class RevisedWindow(Schema):
    window: int
    revised_at: str


class RevisionPage(Schema):
    revisions: list[RevisedWindow]
    count: int = Field(description="Of all the run's revised windows.")
    more: bool


class ShareLink(Schema):
    url: str
    token: str

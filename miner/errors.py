"""Everything the library raises on purpose. Each message is fit to show to a user as it stands."""

from typing import Any

from miner.messages import Message, Option


class MinerError(Exception):
    """The base of all the library's errors. Give it a `Message`, or plain text where there is no more to know."""

    @property
    def message(self) -> Message:
        text = self.args[0] if self.args else ""
        return text if isinstance(text, Message) else Message("error", "{text}", text=str(text))

    @property
    def code(self) -> str:
        return self.message.code

    @property
    def values(self) -> dict[str, Any]:
        return self.message.values

    def __str__(self) -> str:
        return str(self.message)


class InputError(MinerError, ValueError):
    """The data cannot be read or mined as given."""


class SettingError(MinerError, ValueError):
    """One setting is impossible. `reason` reads on from the setting's name, so a form can show it beside a field."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(field, reason)
        self.field = field
        self.reason = reason

    @property
    def message(self) -> Message:
        code, values = (self.reason.code, self.reason.values) if isinstance(self.reason, Message) else ("invalid", {})
        return Message(code, "{option}: {reason}", Option(self.field), **values, reason=self.reason)

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}"


class QueryError(SettingError):
    """A setting is impossible. `field` names the `Query` field."""


class OverBudget(MinerError):
    """One window ran out of time or memory. The driver reports that window as incomplete and goes on."""


class Cancelled(MinerError):
    """`Budget.cancel` stopped the work."""

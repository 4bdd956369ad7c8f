"""Running a run's data and query again on other engines, or on the T-HUDS paper's variants."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db import transaction

from miner.engines import ENGINES, engine_for
from miner.errors import QueryError
from miner.mining.constraints import check_losses
from miner.query import STRATEGIES, Query
from thudsweb.explore.models import EngineRun
from thudsweb.runs import services
from thudsweb.runs.execution import sources
from thudsweb.runs.models import Run


@dataclass(frozen=True)
class Variant:
    title: str
    suits: str
    engine: str = "thuds"
    without: str | None = None  # a strategy
    estimate: str = "prefix"

    def query(self, base: Query) -> Query:
        strategies = tuple(name for name in STRATEGIES if name != self.without)
        return replace(base, engine=self.engine, strategies=strategies, estimate=self.estimate)

    def describes(self, query: Query) -> bool:
        return self.query(query) == replace(query, strategies=tuple(s for s in STRATEGIES if s in query.strategies))


VARIANTS = {name: Variant(info.title, info.suits, name) for name, info in ENGINES.items()} | {
    "thuds-i": Variant("T-HUDS_I", "Does not raise the threshold in phase II.", without="verify"),
    "thuds-1": Variant("T-HUDS_1", "Without maxUtilList.", without="max-util"),
    "thuds-2": Variant("T-HUDS_2", "Without MIUList.", without="miu"),
    "thuds-3": Variant("T-HUDS_3", "Without minTopKUtil, from the last window.", without="last-window"),
    "thuds-u": Variant("T-HUDS_U", "Prunes with UP-Growth's estimate.", estimate="up-growth"),
    "thuds-twu": Variant("T-HUDS with TWU", "Prunes by whole-basket value.", estimate="twu"),
}


class VariantChoice(NamedTuple):
    key: str
    variant: Variant
    taken: bool
    refusal: QueryError | None


def title_of(query: Query) -> str:
    known = (variant.title for variant in VARIANTS.values() if variant.describes(query))
    return next(known, f"T-HUDS ({', '.join(query.strategies) or 'no strategies'}; {query.estimate})")


def choices(base: Run) -> list[VariantChoice]:
    """Every variant: whether the comparison has it already, and why its engine refuses the query, if it does."""
    tried = set(base.engine_runs.values_list("variant", flat=True))
    log = base.version and sources.basket_log(base.version, base.query)

    def refusal(variant: Variant) -> QueryError | None:
        try:
            engine_for(query := variant.query(base.query))
            if log:
                check_losses(query, log.baskets, log.catalog, log.scale, log.order)
        except QueryError as error:
            return error
        return None

    return [
        VariantChoice(key, variant, key in tried or variant.describes(base.query), refusal(variant))
        for key, variant in VARIANTS.items()
    ]


def losses(variants: list[VariantChoice]) -> QueryError | None:
    """The refusal that leaving out a few items would end, if there is one."""
    refusals = (choice.refusal for choice in variants if choice.refusal)
    return next((refusal for refusal in refusals if refusal.values.get("without_items")), None)


@transaction.atomic
def start(base: Run, keys: Iterable[str]) -> list[str]:
    """Start the variants that the comparison lacks. Returns the reason for each one that was refused."""
    # The lock makes a double click start each variant once.
    Run.objects.select_for_update().filter(pk=base.pk).exists()
    refusals, wanted = [], set(keys)
    for key, variant, taken, refusal in choices(base):
        if key in wanted and refusal:
            refusals.append(refusal.reason)
        elif key in wanted and not taken:
            name = f"{variant.title}: {base}"[: services.MAX_NAME]
            run = services.start(
                base.owner, base.dataset, variant.query(base.query), name=name, follow=base.follow, version=base.version
            )
            EngineRun.objects.create(base=base, run=run, variant=key)
    return refusals


def clear(base: Run) -> None:
    """Stop and delete the runs that were started for the comparison."""
    for run in Run.objects.filter(engine_run__base=base):
        services.delete(run)

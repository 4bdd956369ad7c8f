"""A run's two rankings. Each is a run of its own, and the second is linked to the first, so their windows agree."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from miner.analysis import suggest
from miner.mining.schedule import Schedule
from miner.query import Query
from thudsweb.datasets.models import Dataset
from thudsweb.runs import services
from thudsweb.runs.execution.sources import basket_log
from thudsweb.runs.models import Run

# Rank -> its title, and what it lists.
TABS = {"excess": ("Bought together", "more than by chance"), "utility": ("Top earners", "by total value")}


@transaction.atomic
def start(owner: User, dataset: Dataset, queries: list[Query], **options: Any) -> Run:
    """The run of the first query, with the others linked to it. If one is refused, none starts."""
    primary = services.start(owner, dataset, queries[0], **options)
    for query in queries[1:]:
        services.start(owner, dataset, query, name=primary.name, linked_to=primary)
    return primary


def started(run: Run, rank: str) -> Run | None:
    return next((each for each in run.group if each.query.rank == rank), None)


def tab(run: Run, rank: str) -> Run:
    """The run of this ranking, which starts when it is first wanted."""
    if found := started(run, rank):
        return found
    query = run.query.ranked_by(rank)
    if rank == "utility" and run.version and query.min_baskets == 1:
        # Without a minimum, the subsets of the largest order would fill the list.
        query = replace(query, min_baskets=suggest.min_baskets(Schedule(basket_log(run.version, query), query)))
    with transaction.atomic():
        # The lock makes a double click start it once.
        Dataset.objects.select_for_update(no_key=True).only("pk").get(pk=run.dataset_id)
        return started(run, rank) or services.start(run.owner, run.dataset, query, name=run.name, linked_to=run)


def start_again(run: Run, change: Callable[[Query], Query]) -> Run:
    """New runs for the same tabs on the same data, with each query changed. They open on this run's tab."""
    queries = [change(each.query) for each in sorted(run.group, key=lambda each: each != run)]
    return start(run.owner, run.dataset, queries, name=run.name, version=run.version, follow=run.follow)

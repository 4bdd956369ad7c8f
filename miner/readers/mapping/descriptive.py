"""The columns that describe a sale: the name to show, the marks of a cancellation, and those to filter by."""

import re

from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.status_words import SOLD, UNSOLD
from miner.readers.mapping.vocabulary import plain, rank, roles_named
from miner.readers.tables.sample import SampleColumn

_MOST_KEPT = 10
_KEPT_OF_EACH = {"category": 4, "store": 1, "status": 1, "brand": 1, "place": 2, "group": 2}
_DESCRIPTION = re.compile("(?!.*(supplier|vendor|maker|file|image|unit|size|colou?r)).*(desc|name|title|label).*")
_OF_SOMETHING_ELSE = re.compile("return|refund|review|mail|sms|check|verif|customer|account|member|subscri|prev|last")
_SOLD, _UNSOLD = f"(?i)^({SOLD})$", f"(?i)^({'|'.join(UNSOLD.values())})$"


def display_names(assigned: Assignment) -> list[SampleColumn]:
    item = assigned["item"]
    if not item or rank("category", item.name) is not None:
        return []
    is_name, has_digits = item.holds("text") and rank("name", item.name) is not None, item.share(r"\d") > 0.8
    listed = [each for each in assigned.free() if assigned.is_of("item", each) and (has_digits or not is_name)]
    # A bare "name" on the lines may as well be the customer's.
    is_coded = rank("code", item.name) is not None and item.repeats
    bare = [each for each in assigned.own(assigned.free()) if is_coded and plain(each.name) == "name"]
    names = [each for each in assigned.named("name") if each in listed or not is_name]
    names += [each for each in listed if _DESCRIPTION.fullmatch(plain(each.name)) and not roles_named([each.name])]
    names += [each for each in bare if not assigned.is_per_order(each)]
    if has_digits:
        # A table of products that has no names still has words for them, and its finest grouping says most.
        groupings = [each for each in reversed(assigned.named("category")) if each in listed]
        names += sorted(groupings, key=lambda each: -each.distinct)
    return [each for each in names if each.holds("text") and item.decides(each)]


def statuses(assigned: Assignment) -> tuple[str, ...]:
    """A product's or a customer's status says nothing of the order."""
    states = list(filter(_holds_statuses, assigned.unknown()))
    columns = assigned.named("void", empty_too=True) + assigned.named("status", empty_too=True) + states
    return tuple(each.name for each in columns if each.name not in assigned.joined or assigned.is_of("order", each))


def _holds_statuses(column: SampleColumn) -> bool:
    """Under any name, such as Outcome or Type. A bare "state" is more often a place."""
    name = plain(column.name)
    if _OF_SOMETHING_ELSE.search(name) or not column.holds("text"):
        return False
    sold, unsold = column.share(_SOLD), column.share(_UNSOLD)
    return (sold > 0 and sold + unsold > 0.5) or (name == "state" and unsold > 0)


def worth_keeping(assigned: Assignment, known: list[str]) -> tuple[str, ...]:
    kept = [name for name in known if assigned.sample[name].filled]
    for sign, most in _KEPT_OF_EACH.items():
        columns = assigned.named(sign)
        words = [each for each in columns if each.holds("text") and not plain(each.name).endswith(("id", "code"))]
        kept += [column.name for column in (words if words and sign in ("category", "brand") else columns)[:most]]
    return tuple(dict.fromkeys(kept))[:_MOST_KEPT]

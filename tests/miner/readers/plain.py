"""A ledger as plain values that a test can compare."""

from decimal import Decimal

from miner.data.spans import moment
from miner.query import Query


def baskets(reading, measure=None, exact=False):
    log = reading.ledger.select(Query(measure=measure))
    starts, items, values = (array.tolist() for array in log.baskets)
    amounts = [Decimal(value).scaleb(-log.scale) if exact else value / 10**log.scale for value in values]
    return [
        {log.catalog.labels[items[line]]: amounts[line] for line in range(starts[basket], starts[basket + 1])}
        for basket in range(log.baskets.size)
    ]


def times(reading):
    return [str(moment(seconds)) for seconds in reading.ledger.times]


def orders(reading):
    return [order.decode() for order in reading.ledger.orders]


def fates(reading):
    return {entry.reason: (entry.lines, float(entry.value)) for entry in reading.reconciliation.entries}


def noted(reading, words):
    return any(words in note for note in reading.notes)


def total(reading, measure="revenue"):
    values, scale = reading.ledger.measures[measure]
    return Decimal(int(values.sum())).scaleb(-scale)

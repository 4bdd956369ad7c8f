"""Kernels that count bundles by group in the `Index` of all groups' baskets. A bundle's items are ascending."""

import math
from typing import NamedTuple

import numpy as np

from miner.analysis.association import Flags, find_lines, log_binomial_tail
from miner.analysis.chance import Floats
from miner.analysis.index import Index
from miner.data.baskets import Int32s, Int64s
from miner.kernels.basics import signed, unsigned
from miner.kernels.intrinsics import prefetch
from miner.kernels.jit import inlined, kernel

ADDITIONS = 4
# Lifts the score of an addition that may be confirmed above those of all that cannot.
_PROMISING = 1e9
_AHEAD = 12


class GroupLayout(NamedTuple):
    item_baskets: Int32s  # the owners of the index's `item_lines`
    groups: Int32s  # by basket
    classes: Int64s  # by basket, its class of size
    shares: Floats  # by group, its share of the baskets
    class_shares: Floats  # by class and group, the same among baskets of that size


class MoverBeam(NamedTuple):
    """One step of a beam search: the best few ways to add an item to each of the `parents`."""

    parents: Int32s  # a row each
    evidence: Floats  # by parent and ...
    item_evidence: Floats  # ... by item: their sum is the log-likelihood ratio below which nothing is confirmed
    allowed: Flags  # by item
    min_baskets: int
    later_only: bool  # only items after the parent's, so that a pair is met once
    paired: bool  # two groups of the same baskets, whose values are compared as they stand


class Tally(NamedTuple):
    """By bundle and group, except the last, by bundle and class of size. `values` are capped."""

    baskets: Int64s
    utilities: Int64s
    values: Floats
    class_baskets: Floats


@inlined
def _score(hits: float, total: float, share: float, money: float, needed: float, least: float) -> float:
    """Money weighted by the evidence that `hits` of `total` is not `share`. Zero if it cannot be above `least`."""
    mean = total * share
    # Their quotient is chi-squared, which bounds the log-likelihood ratio.
    square, variance = (hits - mean) ** 2, max(mean * (1 - share), 1e-9)
    if (money * (_PROMISING if square > needed * variance else 1.0)) ** 2 * square <= least**2 * variance:
        return 0.0
    ratio = hits * math.log(max(hits, 1e-9) / mean)
    ratio += (total - hits) * math.log(max(total - hits, 1e-9) / (total - mean))
    return money * math.sqrt(max(ratio, 0.0)) * (_PROMISING if ratio > needed else 1.0)


@kernel
def best_moves(index: Index, grouping: GroupLayout, growth: MoverBeam) -> tuple[Floats, Int64s]:
    """For each parent, ADDITIONS scores and items, best first. A score of zero marks an unused place."""
    items, groups, rows = len(growth.allowed), len(grouping.shares), len(growth.parents)
    scores, added = np.zeros((rows, ADDITIONS)), np.zeros((rows, ADDITIONS), np.int64)
    counts, slots, touched = np.zeros(items, np.int64), np.zeros(items, np.int64), np.zeros(items + 1, np.int64)
    lines, held = np.zeros(growth.parents.shape[1], np.int64), np.zeros((len(grouping.groups), 3), np.int64)
    held_values, places = np.zeros(len(grouping.groups)), np.zeros(len(grouping.class_shares))
    for row in range(rows):
        parent, holders, met = growth.parents[row], 0, unsigned(0)
        for at in range(index.item_starts[parent[0]], index.item_starts[parent[0] + 1]):
            lines[0], basket = index.item_lines[at], grouping.item_baskets[at]
            if len(parent) > 1 and not find_lines(index, lines[0], parent, lines):
                continue
            start, stop = lines[0] + 1 if growth.later_only else index.starts[basket], index.starts[basket + 1]
            held[holders, 0], held[holders, 1], held[holders, 2] = start, stop, grouping.groups[basket]
            held_values[holders] = 0
            for own in lines:
                held_values[holders] += index.values[own]
            holders += 1
            places[grouping.classes[basket]] += stop - start
        # Apart from the loop above, so that its cache misses overlap.
        for holder in range(holders):
            ahead = held[min(holder + _AHEAD, holders - 1), 0]
            prefetch(index.items, ahead)
            for line in range(unsigned(held[holder, 0]), unsigned(held[holder, 1])):
                item = unsigned(index.items[line])
                touched[met] = item
                met += unsigned(counts[item] == 0)
                counts[item] += 1
        for own in parent:
            counts[own] = 0

        # Only items met often enough get a row of the table. The others share row 0.
        kept = 0
        for at in range(signed(met)):
            other = touched[at]
            wanted = counts[other] >= growth.min_baskets and growth.allowed[other]
            touched[kept], counts[other], slots[other] = other, 0, (kept + 1) * wanted
            kept += wanted
        table, by_size, all_places = np.zeros((kept + 1, groups, 2)), np.zeros(groups), 1e-9
        for size_class in range(len(places)):
            for group in range(groups if kept and places[size_class] else 0):
                by_size[group] += places[size_class] * grouping.class_shares[size_class, group]
            all_places, places[size_class] = all_places + places[size_class], 0
        for group in range(groups):
            by_size[group] /= all_places
        for holder in range(holders if kept else 0):
            ahead = held[min(holder + _AHEAD, holders - 1), 0]
            prefetch(index.items, ahead)
            prefetch(index.values, ahead)
            side, value = unsigned(held[holder, 2]), held_values[holder]
            for line in range(unsigned(held[holder, 0]), unsigned(held[holder, 1])):
                slot = unsigned(slots[unsigned(index.items[line])])
                table[slot, side, 0] += 1
                table[slot, side, 1] += value + index.values[line]

        for at in range(kept):
            total = worth = best = 0.0
            for group in range(groups):
                total, worth = total + table[at + 1, group, 0], worth + table[at + 1, group, 1]
            needed, least = growth.evidence[row] + growth.item_evidence[touched[at]], scores[row, ADDITIONS - 1]
            for group in range(groups == 2, groups):
                hits, plain, sized = table[at + 1, group, 0], grouping.shares[group], by_size[group]
                if hits < growth.min_baskets and total * plain < 1:  # too few for a rise, and none missing
                    continue
                share = min(max(hits / total, min(plain, sized)), max(plain, sized))
                money = abs(table[at + 1, group, 1] - worth * (0.5 if growth.paired else share))
                best = max(
                    best, money if growth.paired else _score(hits, total, share, money, needed, max(least, best))
                )
            other = touched[at]
            for place in range(ADDITIONS if best > least else 0):
                if best > scores[row, place]:
                    scores[row, place], best = best, scores[row, place]
                    added[row, place], other = other, added[row, place]
    return scores, added


@kernel
def tally(index: Index, grouping: GroupLayout, starts: Int64s, items: Int32s) -> Tally:
    """Bundle `b` is `items[starts[b]:starts[b + 1]]`."""
    shape, by_class = (len(starts) - 1, len(grouping.shares)), (len(starts) - 1, len(grouping.class_shares))
    exact = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    result = Tally(exact[0], exact[1], np.zeros(shape), np.zeros(by_class))
    owners, marks = grouping.item_baskets, np.zeros(len(grouping.groups), np.uint16)
    places = np.zeros(len(marks) + 1, np.int64)
    for row in range(shape[0]):
        bundle = items[starts[row] : starts[row + 1]]
        rarest = owners[index.item_starts[bundle[0]] : index.item_starts[bundle[0] + 1]]
        # A basket's mark counts the leading items that it holds.
        for place in range(len(bundle)):
            for basket in owners[index.item_starts[bundle[place]] : index.item_starts[bundle[place] + 1]]:
                marks[unsigned(basket)] += marks[unsigned(basket)] == place
        for place in range(len(bundle)):
            found = unsigned(0)
            for at in range(unsigned(index.item_starts[bundle[place]]), unsigned(index.item_starts[bundle[place] + 1])):
                places[found] = at
                found += unsigned(marks[unsigned(owners[at])] == len(bundle))
            for held in places[: signed(found)]:
                line, group = index.item_lines[held], grouping.groups[owners[held]]
                result.utilities[row, group] += index.units[line]
                result.values[row, group] += index.values[line]
                if place == 0:
                    result.baskets[row, group] += 1
                    result.class_baskets[row, grouping.classes[owners[held]]] += 1
        for basket in rarest:
            marks[unsigned(basket)] = 0
    return result


@kernel
def log_tails(hits: Int64s, totals: Int64s, means: Floats) -> Floats:
    """By bundle and group, the log of a bound on the chance of a count so far out on its side of the mean."""
    tails = np.zeros(means.shape)
    for row in range(len(totals)):
        for group in range(means.shape[1]):
            count, total, mean = hits[row, group], totals[row], means[row, group]
            if count < mean:
                count, mean = total - count, total - mean
            tails[row, group] = log_binomial_tail(count, total, mean)
    return tails

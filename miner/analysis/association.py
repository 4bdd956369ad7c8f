"""Kernels that count bundles in an `Index` and set them against `Chance`. A bundle's items are ascending."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from miner.analysis.chance import Chance, Floats
from miner.analysis.index import Index
from miner.data.baskets import Int32s, Int64s
from miner.kernels.basics import seek, signed, unsigned
from miner.kernels.jit import inlined, kernel, step
from miner.kernels.spec import STOP

Flags = NDArray[np.bool_]

# Rows of the array that describes a set of baskets by size class.
BASKETS, ODDS, SCALE = range(3)
_BLOCK = 32

# The score, the parent and the item negated, the share above chance, and the item's own log p beside the parent.
Addition = tuple[float, int, int, float, float]


class Beam(NamedTuple):
    """One step of a beam search: the `width` best ways to add an item to one of the `parents`."""

    parents: Int32s  # a row each
    shares: Floats  # by parent, the most that an addition's share above chance counts for
    allowed: Flags  # by item
    width: int
    min_baskets: int
    later_only: bool  # only items after the parent's, so that a pair is met once
    by_evidence: bool  # `width` for each parent by strength of evidence, and not for all together by value


class BundleCounts(NamedTuple):
    """By bundle, except `parts`."""

    baskets: Int64s
    utilities: Int64s
    parts: Floats  # for each item of each bundle, its capped value in those baskets
    independent: Floats  # the baskets expected if no item went with any other
    conditional: Floats  # the most baskets expected, over the items, if that one did not go with the rest
    log_p: Floats  # the largest, over the items, of the chance of so many baskets in that case


@step
def _free_places(chance: Chance, bundle: Int32s, skipped: int, by_class: Floats) -> None:
    """For baskets that hold the bundle, less its item at `skipped`: the odds of the places left.

    The bundle's own items cannot fill those places, so the other items' chances are scaled up to fill them.
    """
    held = len(bundle) - (skipped >= 0)
    for size_class in range(len(chance.class_sizes)):
        free, scale = chance.class_sizes[size_class] - held, 0.0
        if by_class[BASKETS, size_class] and free > 0:
            low, high = chance.size_odds[int(free)], chance.size_odds[math.ceil(free)]
            odds, others = low + (high - low) * (free - int(free)), free
            for place in range(len(bundle)):
                others -= (place != skipped) * (1 - 1 / (1 + chance.item_odds[bundle[place]] * odds))
            by_class[ODDS, size_class], scale = odds, free / max(others, 1e-9)
        by_class[SCALE, size_class] = scale


@inlined
def _expected_in(item_odds: float, by_class: Floats, size_class: int) -> float:
    odds = item_odds * by_class[ODDS, size_class]
    return by_class[BASKETS, size_class] * min(by_class[SCALE, size_class] * odds / (1 + odds), 1.0)


@step
def _expected(item_odds: float, by_class: Floats) -> float:
    total = 0.0
    for size_class in range(by_class.shape[1]):
        total += _expected_in(item_odds, by_class, size_class)
    return total


@step
def log_binomial_tail(hits: int, trials: int, mean: float) -> float:
    """The log of a bound on P(X >= hits): the first term, as if the later ones fell no faster than the second."""
    if hits <= mean or mean >= trials:
        return 0.0
    rate = max(mean, 1e-300) / trials
    ways = math.lgamma(trials + 1.0) - math.lgamma(hits + 1.0) - math.lgamma(trials - hits + 1.0)
    fall = (trials - hits) * rate / ((hits + 1) * (1 - rate))
    return min(ways + hits * math.log(rate) + (trials - hits) * math.log(1 - rate) - math.log(1 - fall), 0.0)


@step
def find_lines(index: Index, first: int, bundle: Int32s, lines: Int64s) -> bool:
    """Whether the basket of line `first`, which has the bundle's first item, holds the rest. Fills `lines`."""
    lines[0], stop = first, index.starts[index.owners[first] + 1]
    for place in range(1, len(bundle)):
        lines[place] = seek(index.items, lines[place - 1] + 1, stop, signed(bundle[place]))
        if lines[place] < 0:
            return False
    return True


@inlined
def _share(baskets: int, expected: float, most: float) -> float:
    """The share above chance, less half a standard error and half a basket, so that flukes do not crowd the beam."""
    return min(1 - (expected + 0.5 * math.sqrt(expected) + 0.5) / baskets, most)


@inlined
def _score(by_evidence: bool, baskets: int, expected: float, value: float, most: float) -> float:
    """By value: the value above chance. By evidence: the log-likelihood ratio, with `value` as the prior weight."""
    share = _share(baskets, expected, most)
    if by_evidence and share > 0:
        return math.log(value) + baskets * math.log(baskets / expected) - baskets + expected
    return value * max(share, 0.0)


@kernel
def best_additions(index: Index, chance: Chance, beam: Beam, signal: Int64s) -> list[Addition]:
    items = len(beam.allowed)
    counts, values, touched = np.zeros(items, np.int64), np.zeros(items), np.zeros(items + 1, np.uint32)
    by_class, lines = np.zeros((3, len(chance.class_sizes))), np.zeros(beam.parents.shape[1], np.int64)
    # The baskets expected for the rarest item of a block bound the scores of all its items.
    floors, floors_of = np.zeros(items // _BLOCK + 1), np.zeros(items // _BLOCK + 1, np.int64)
    none = (0.0, 1, 1, 0.0, 0.0)
    best, found = [none] * beam.width, [none]
    for number in range(len(beam.parents)):
        parent, most, holders, met = beam.parents[number], beam.shares[number], 0, unsigned(0)
        for size_class in range(by_class.shape[1]):
            by_class[BASKETS, size_class] = 0
        for at in range(index.item_starts[parent[0]], index.item_starts[parent[0] + 1]):
            if signal[STOP] or not find_lines(index, signed(index.item_lines[at]), parent, lines):
                continue
            basket, value = index.owners[lines[0]], 0.0
            for held in lines:
                value += index.values[held]
            by_class[BASKETS, chance.classes[basket]] += 1
            holders += 1
            start = lines[0] if beam.later_only else index.starts[basket]
            for line in range(unsigned(start), unsigned(index.starts[basket + 1])):
                item = unsigned(index.items[line])
                touched[met] = item
                met += unsigned(counts[item] == 0)
                counts[item] += 1
                values[item] += value + index.values[line]
        for own in parent:
            counts[own] = 0
        _free_places(chance, parent, signed(-1), by_class)
        bar = best[0][0]
        for at in range(signed(met)):
            other = touched[at]
            baskets, value = counts[other], values[other]
            counts[other] = values[other] = 0
            if ((baskets < beam.min_baskets) | (not beam.by_evidence and value * most <= bar)) or not beam.allowed[
                other
            ]:
                continue
            sold, block = chance.item_baskets[other], other // _BLOCK
            value = sold if beam.by_evidence else value
            if floors_of[block] != number + 1:
                floors[block], floors_of[block] = _expected(chance.item_odds[block * _BLOCK], by_class), number + 1
            if _score(beam.by_evidence, baskets, floors[block], value, most) > bar:
                expected = _expected(chance.item_odds[other], by_class)
                score = _score(beam.by_evidence, baskets, expected, value, most)
                if score >= bar:
                    log_p = log_binomial_tail(baskets, min(holders, sold), expected)
                    heapq.heappushpop(best, (score, -number, -signed(other), _share(baskets, expected, most), log_p))
                    bar = best[0][0]
        if beam.by_evidence or number == len(beam.parents) - 1:
            for at in range(beam.width):
                if best[at][0] > 0:
                    found.append(best[at])
                best[at] = none
    found.pop(0)
    return found


@step
def _mark_item(index: Index, chance: Chance, item: int, lines: NDArray[np.uint32], by_class: Floats, on: int) -> None:
    """Set or clear, for each basket with the item, its line plus one. Counts those baskets by class."""
    for size_class in range(len(by_class)):
        by_class[size_class] = 0
    for at in range(unsigned(index.item_starts[item]), unsigned(index.item_starts[item + 1])):
        basket = unsigned(index.owners[index.item_lines[at]])
        lines[basket] = (index.item_lines[at] + 1) * on
        by_class[chance.classes[basket]] += 1


@kernel
def count_bundles(
    index: Index, chance: Chance, starts: Int64s, items: Int32s, order: Int64s, signal: Int64s
) -> BundleCounts:
    """Bundle `b` is `items[starts[b]:starts[b + 1]]`.

    `order` brings together the bundles that end in one item, so that a bestseller's lines are walked only once.
    """
    rows, classes = len(starts) - 1, len(chance.class_sizes)
    exact = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    result = BundleCounts(exact[0], exact[1], np.zeros(len(items)), np.zeros(rows), np.zeros(rows), np.zeros(rows))
    # By basket: the number of the other items in it, and above bit 32 the sum of their places.
    marks = np.zeros(len(chance.classes), np.int64)
    last, last_lines, last_by_class = signed(0), np.zeros(len(chance.classes), np.uint32), np.zeros(classes)
    for row in order:
        if signal[STOP]:
            break
        bundle = items[starts[row] : starts[row + 1]]
        size, walked, whole = len(bundle), max(len(bundle) - 1, 1), 0
        if bundle[-1] != last:
            _mark_item(index, chance, last, last_lines, last_by_class, signed(0))
            last = signed(bundle[-1])
            _mark_item(index, chance, last, last_lines, last_by_class, signed(1))
        # by_class[n] has the baskets that lack only the item at place n, and by_class[size] those that lack none.
        by_class = np.zeros((size + 1, 3, classes))
        for place in range(walked):
            for at in range(unsigned(index.item_starts[bundle[place]]), unsigned(index.item_starts[bundle[place] + 1])):
                marks[unsigned(index.owners[index.item_lines[at]])] += 1 + (place << 32)
        for place in range(walked):
            for at in range(unsigned(index.item_starts[bundle[place]]), unsigned(index.item_starts[bundle[place] + 1])):
                line = index.item_lines[at]
                basket = unsigned(index.owners[line])
                if not marks[basket]:
                    continue
                mark = marks[basket] + (size > 1 and last_lines[basket] > 0) * (1 + ((size - 1) << 32))
                lacking = size - (mark & 0xFFFFFFFF)
                if lacking == 0:
                    result.utilities[row] += index.units[line]
                    result.parts[starts[row] + place] += index.values[line]
                    if place < walked - 1:
                        continue
                    if size > 1:
                        result.utilities[row] += index.units[last_lines[basket] - 1]
                        result.parts[starts[row] + size - 1] += index.values[last_lines[basket] - 1]
                    by_class[size, BASKETS, chance.classes[basket]] += 1
                    whole += 1
                elif lacking == 1:
                    by_class[size * (size - 1) // 2 - (mark >> 32), BASKETS, chance.classes[basket]] += 1
                marks[basket] = 0
        for size_class in range(classes if size == 2 else 0):
            by_class[0, BASKETS, size_class] = last_by_class[size_class] - by_class[size, BASKETS, size_class]

        result.baskets[row], result.log_p[row] = whole, -math.inf
        for place in range(size):
            item, trials = bundle[place], 0.0
            for size_class in range(classes):
                by_class[place, BASKETS, size_class] += by_class[size, BASKETS, size_class]
                trials += by_class[place, BASKETS, size_class]
            _free_places(chance, bundle, place, by_class[place])
            expected = _expected(chance.item_odds[item], by_class[place])
            fewest = min(int(trials), chance.item_baskets[item])
            result.conditional[row] = max(result.conditional[row], expected)
            result.log_p[row] = max(result.log_p[row], log_binomial_tail(whole, fewest, expected))
        result.independent[row] = _independent(chance, bundle, by_class[size])
    return result


@step
def _independent(chance: Chance, bundle: Int32s, by_class: Floats) -> float:
    """Each item in turn takes one of the places that the earlier ones left."""
    for size_class in range(by_class.shape[1]):
        by_class[BASKETS, size_class] = chance.class_baskets[size_class]
    total = 0.0
    for place in range(len(bundle)):
        _free_places(chance, bundle[:place], signed(-1), by_class)
        total = 0.0
        for size_class in range(by_class.shape[1]):
            by_class[BASKETS, size_class] = _expected_in(chance.item_odds[bundle[place]], by_class, size_class)
            total += by_class[BASKETS, size_class]
    return total


@kernel
def uncovered_value(index: Index, bundle: Int32s, covered: Flags, cover: bool) -> float:
    """The value of the bundle's lines that are not `covered`. With `cover`, they then are, except for losses."""
    lines, value = np.zeros(len(bundle), np.int64), 0.0
    for at in range(index.item_starts[bundle[0]], index.item_starts[bundle[0] + 1]):
        if find_lines(index, signed(index.item_lines[at]), bundle, lines):
            for line in lines:
                if not covered[line]:
                    value += index.values[line]
                    covered[line] = cover and index.values[line] > 0
    return value

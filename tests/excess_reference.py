"""docs/excess.md by brute force, on `{label: value}` baskets. Only the fitted odds come from the product."""

import math
from collections import Counter
from statistics import median_low

import numpy as np

from miner.analysis.chance import fit_chance

LABELS = ["b", "10", "a", "007", "9", "Z", "é", "c c", "=1", "d", "e", "f", "g", "h"]


def random_shop(rng, count, losses=False):
    """Sets of two to five items that sell together, among bestsellers, bulk lines and a few very large baskets."""
    sets = [rng.sample(LABELS, rng.randint(2, 5)) for _ in range(rng.randint(0, 3))]
    chances = [rng.choice([0.03, 0.08, 0.15, 0.4]) for _ in LABELS]
    baskets = []
    for _ in range(count):
        size = rng.choice([0.5, 1, 1, 1, 4])
        held = [label for label, chance in zip(LABELS, chances, strict=True) if rng.random() < chance * size]
        held += [label for each in sets if rng.random() < 0.15 for label in each]
        factors = [1] * 12 + [50] + [-1, -3] * losses
        baskets.append({label: rng.randint(1_000, 9_000) * rng.choice(factors) for label in held})
    return baskets


class Reference:
    def __init__(self, baskets):
        self.baskets = [basket for basket in baskets if basket]
        self.counts = Counter(item for basket in self.baskets for item in basket)
        self.items = sorted(self.counts, key=lambda item: (self.counts[item], item))
        sizes = np.array([len(basket) for basket in self.baskets], np.int64)
        self.chance = fit_chance(np.array([self.counts[item] for item in self.items], np.int64), sizes)
        self.odds = dict(zip(self.items, self.chance.item_odds, strict=True))
        gains = {item: [basket[item] for basket in self.baskets if basket.get(item, 0) > 0] for item in self.items}
        self.caps = {item: 4 * median_low(values or [0]) for item, values in gains.items()}

    def holders(self, bundle):
        return [number for number, basket in enumerate(self.baskets) if set(bundle) <= set(basket)]

    def lines(self, bundle):
        return {(n, item): min(self.baskets[n][item], self.caps[item]) for n in self.holders(bundle) for item in bundle}

    def chance_beside(self, item, rest, basket):
        free = self.chance.class_sizes[self.chance.classes[basket]] - len(rest)
        if free <= 0:
            return 0
        odds = np.interp(free, range(len(self.chance.size_odds)), self.chance.size_odds)
        item_chance, *taken = (1 - 1 / (1 + self.odds[each] * odds) for each in (item, *rest))
        return min(item_chance * free / max(free - sum(taken), 1e-9), 1)

    def expected_beside(self, item, rest):
        return sum(self.chance_beside(item, rest, basket) for basket in self.holders(rest))

    def row(self, bundle):
        """(baskets, expected baskets, confirmed, excess)"""
        bundle = sorted(bundle, key=self.items.index)
        size, together = len(bundle), len(self.holders(bundle))
        independent = sum(
            math.prod(self.chance_beside(item, bundle[:place], basket) for place, item in enumerate(bundle))
            for basket in range(len(self.baskets))
        )
        rests = {item: [other for other in bundle if other != item] for item in bundle}
        beside = {item: self.expected_beside(item, rest) for item, rest in rests.items()}
        trials = {item: min(len(self.holders(rest)), self.counts[item]) for item, rest in rests.items()}
        level = 0.05 / 2 ** (size - 1) * math.factorial(size)
        level *= math.prod(self.counts[item] / self.counts.total() for item in bundle)
        confirmed = together > independent and all(tail(together, trials[i], beside[i]) < level for i in bundle)
        expected = independent if confirmed or size == 2 else max(beside.values())
        if not together:
            return 0, expected, False, 0
        share = max(1 - expected / together, 0) * (1 - 1 / together)
        return together, expected, confirmed, max(sum(self.lines(bundle).values()), 0) * share

    def screened_share(self, item, rest):
        expected = self.expected_beside(item, rest)
        return 1 - (expected + math.sqrt(expected) / 2 + 0.5) / len(self.holders([item, *rest]))

    def candidates(self, width, min_items=1, max_items=None, min_baskets=1, with_items=(), without_items=()):
        allowed = [item for item in self.items if item not in without_items]
        if not set(with_items) <= set(allowed):
            return []
        smallest = max(2, min_items, min(len(with_items) + 1, max_items or 99))
        level = {frozenset(with_items): 1} if with_items else {frozenset([item]): 1 for item in allowed}
        found, least = [], max(min_baskets, 2)
        for size in range(len(with_items) or 1, (max_items or 10) + 1):
            if size >= smallest:
                rows = {bundle: self.row(bundle) for bundle in level}
                kept = [b for b, row in rows.items() if row[3] > 0 and row[0] >= least and (row[2] or size == smallest)]
                level = {bundle: level[bundle] for bundle in kept}
                found += kept
            every_item = size == 1 and not with_items
            additions = []
            for parent in list(level)[: None if every_item else width // 5]:
                later = allowed[allowed.index(min(parent)) + 1 :] if every_item else allowed
                for item in later:
                    if item not in parent and len(self.holders(parent | {item})) >= least:
                        share = min(self.screened_share(item, list(parent)), level[parent])
                        score = sum(self.lines(parent | {item}).values()) * max(share, 0)
                        additions += [(score, parent | {item}, share)] * int(score > 0)
            level = {}
            for _, bundle, share in sorted(additions, key=lambda addition: -addition[0])[:width]:
                level.setdefault(bundle, share)
        return found

    def ranking(self, k, width, **limits):
        """Rows of (items, utility, baskets, expected baskets, confirmed, excess)."""
        rows = {bundle: self.row(bundle) for bundle in self.candidates(width, **limits)}
        chosen, covered, left = [], set(), dict.fromkeys(self.items, 1)

        def gain(bundle):
            together, expected, *_ = rows[bundle]
            lines = self.lines(bundle)
            uncovered = sum(value for line, value in lines.items() if line not in covered)
            by_chance = sum(value * left[item] for (_, item), value in lines.items()) * expected / together
            return (uncovered - by_chance) * (1 - 1 / together)

        while len(chosen) < k:
            distinct = [bundle for bundle in rows if not any(bundle <= row or row <= bundle for row in chosen)]
            if not distinct or gain(best := max(distinct, key=gain)) <= 0:
                break
            chosen.append(best)
            covered |= {line for line, value in self.lines(best).items() if value > 0}
            left |= {item: left[item] * (1 - rows[best][1] / self.counts[item]) for item in best}
        utility = {row: sum(self.baskets[n][item] for n in self.holders(row) for item in row) for row in chosen}
        return [(tuple(sorted(row)), utility[row], *rows[row]) for row in sorted(chosen, key=lambda row: -rows[row][3])]

    def offers(self, item, k):
        """Rows of (offer, baskets, expected baskets, confirmed)."""

        def evidence(offer):
            together, expected = len(self.holders([item, offer])), self.expected_beside(offer, [item])
            return math.log(self.counts[offer]) + together * math.log(together / expected) - together + expected

        joined = [offer for offer in self.items if offer != item and len(self.holders([item, offer])) >= 2]
        best = sorted((o for o in joined if self.screened_share(o, [item]) > 0), key=evidence, reverse=True)[:k]
        rows = [(offer, *self.row([item, offer])[:3]) for offer in best]
        return sorted((row for row in rows if row[1] > row[2]), key=lambda row: not row[3])


def tail(hits, trials, mean):
    """The geometric bound on a binomial's upper tail."""
    if hits <= mean or mean >= trials:
        return 1
    rate = mean / trials
    first = math.comb(trials, hits) * rate**hits * (1 - rate) ** (trials - hits)
    return first / (1 - (trials - hits) * rate / ((hits + 1) * (1 - rate)))

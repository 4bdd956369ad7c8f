"""Comparing the windows of a run with the library's."""

import json

from miner.mining.replay import Replay
from miner.query import Query

# What an engine did to find an answer depends on what it had seen before; the answer does not.
EFFORT = ("seconds", "phases", "candidates", "tree_nodes", "thresholds", "start_from")


def answers(windows):
    return [{name: value for name, value in window.items() if name not in EFFORT} for window in windows]


def library_answers(ledger, **settings):
    query = Query(**settings)
    return answers(json.loads(result.to_json()) for result in Replay(ledger.select(query), query).results())

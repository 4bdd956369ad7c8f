"""The default engine: exact in one phase, and on a long window a slide costs what its two batches cost."""

from miner.engines.closure.engine import ClosureEngine

__all__ = ["ClosureEngine"]

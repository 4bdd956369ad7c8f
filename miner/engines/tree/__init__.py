"""T-HUDS (Zihayat and An, 2014), with HUPMS, SHU-Grow and TKU as settings of the same two-phase pattern growth."""

from miner.engines.tree.engine import TreeEngine

__all__ = ["TreeEngine"]

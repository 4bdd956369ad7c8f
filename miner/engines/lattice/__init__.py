"""Subset-Lattice (Chang, Li, Chen, Du and Yen): exact values on the lattice of basket intersections."""

from miner.engines.lattice.engine import LatticeEngine

__all__ = ["LatticeEngine"]

"""Streams whose baskets are made from a seed whenever they are read."""

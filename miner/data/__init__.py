"""Baskets, item labels, exact amounts and calendar spans: the values that every other part works on."""

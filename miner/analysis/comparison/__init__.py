"""What differs between sets of baskets, and whether chance explains it. docs/compare.md gives the method."""

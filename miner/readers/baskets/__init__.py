"""Stage 5: lines valued, reconciled and grouped into baskets."""

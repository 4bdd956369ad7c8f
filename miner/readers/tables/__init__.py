"""Stage 2: each table's dialect and shape, and the lookup tables beside it."""

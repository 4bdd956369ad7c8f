"""Stage 4: cells as numbers, times and labels."""

"""How a run's changes reach the pages that watch it."""

"""What changed: the comparison page, its API, and the confirmed changes that lead the feed of a run."""

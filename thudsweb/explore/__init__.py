"""The pages that lead on from a run: a bundle, comparisons, the picture of an engine's structure, and exports."""

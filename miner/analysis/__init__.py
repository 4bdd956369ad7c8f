"""What is worked out from baskets beside an engine's search: statistics, chance and comparisons."""

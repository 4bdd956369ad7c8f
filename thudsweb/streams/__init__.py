"""Simulated and pushed streams, and the closed batches that runs read from them."""

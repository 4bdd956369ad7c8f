"""The sliding window, and the driver that takes an engine through it."""

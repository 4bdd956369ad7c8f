"""Alerts on a run: what is worth a message, storing it, and sending it."""

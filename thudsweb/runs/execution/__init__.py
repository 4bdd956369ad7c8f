"""How workers mine a run: tasks, leases and the runner."""

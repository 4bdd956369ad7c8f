"""How soon a run goes on after kill -9 of each process: python -m benchmarks.recovery

Starts its own server, Redis, PostgreSQL and a worker on loopback. What is killed is started again at once, as a
service manager would do.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

from miner.simulate import Shop
from tests.deployment import Deployment, Process, missing_services, until

# More than a worker that has lost Redis can still store in its last slice.
WINDOWS_AFTER = 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.parse_args()
    if missing := missing_services():
        parser.error(f"{' and '.join(missing)} must be installed")

    print(f"| Killed | {WINDOWS_AFTER} more windows after | Target |\n|---|---|---|")
    with Deployment(workers=1) as server:
        run, worker = start_run(server), server.workers[0]
        report(server, run, "A worker's child", lambda: worker.process.children()[0].kill())
        for name, process in {"A whole worker": worker, "The web process": server.web, "Redis": server.redis}.items():
            report(server, run, name, partial(restart, process))
    with Deployment() as server:
        report(server, start_run(server), "The one-process server", partial(restart, server.web))


def start_run(server: Deployment) -> str:
    # At this pace a worker holds the lease nearly all the time, which is the slowest case to recover from.
    run = server.start(server.upload(b"".join(Shop().csv(20_000))), batch=10, pace=0.12)
    server.reach(run, 3)
    return run


def restart(process: Process) -> None:
    process.kill()
    process.start()


def report(server: Deployment, run: str, name: str, kill: Callable[[], None]) -> None:
    started = time.perf_counter()
    kill()
    until(server.health)
    state = server.reach(run, server.run(run)["next_window"] + WINDOWS_AFTER)
    assert state["status"] == "running", state
    print(f"| {name} | {time.perf_counter() - started:.1f} s | 20 s |", flush=True)


if __name__ == "__main__":
    main()

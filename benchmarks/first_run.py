"""The wait for compilation on a new machine: python -m benchmarks.first_run"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.deployment import Deployment

THUDS = [sys.executable, "-c", "import sys, thudsweb.cli; sys.exit(thudsweb.cli.main())"]


def first_mine(*options: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        orders = Path(folder, "orders.csv")
        orders.write_bytes(subprocess.check_output([*THUDS, "simulate", "--baskets", "2000"]))
        began, fresh = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        subprocess.run([*THUDS, "mine", orders, *options], env=fresh, capture_output=True, check=True)
        return time.perf_counter() - began


def first_demo() -> float:
    """From starting the server to the demo's first window."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with Deployment(None, 1, NUMBA_CACHE_DIR=folder) as server:
            server.http.get("/")
            sent = server.http.post("/runs/demo", headers={"X-CSRFToken": server.http.cookies["csrftoken"]})
            server.reach(sent.headers["location"].rpartition("/")[2], 1)
            return time.perf_counter() - began


if __name__ == "__main__":
    print(f"First `thuds mine`: {first_mine():.1f} s")
    print(f"First `thuds mine --rank excess`: {first_mine('--rank', 'excess'):.1f} s")
    print(f"First start to the demo's first window: {first_demo():.1f} s")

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

"""Reading order lines against a plain pandas.read_csv, and the public exports against their known values.

python -m benchmarks.reading [EXPORTS_FOLDER] [--lines 10000000 50000000]

With the folder, the lines timed are those of Online Retail, repeated under new order numbers to reach `--lines`.
"""

import argparse
import io
import os
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

from miner.data.amounts import amount
from miner.errors import InputError
from miner.readers import ReadOptions, read

_AS_AN_UPLOAD = """
import pathlib, sys, tempfile, miner.readers
with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    miner.readers.read(sys.argv[1], left_out=folder / "left-out.csv", scratch=folder).ledger.save(folder)
"""
PROGRAMS = {
    "pandas.read_csv": "import sys, pandas; pandas.read_csv(sys.argv[1])",
    "thuds inspect": "import sys, thudsweb.cli; sys.exit(thudsweb.cli.main(['inspect', sys.argv[1]]))",
    "read and stored, ready to append": _AS_AN_UPLOAD,
}
PROFIT = {"item": "Sub-Category", "value": "Profit"}
PIZZA = {"lookups": ["pizza/orders.csv", "pizza/pizzas.csv"]}
# File, options, kept lines, baskets, items, total, and the best pair with its utility and baskets.
EXPORTS: list[tuple[str, dict[str, Any], int, int, int, str, str | None]] = [
    ("online_retail.zip", {"returns": "drop"}, 531_285, 20_728, 3_829, "10644560.424", None),
    ("superstore.csv", PROFIT, 10_194, 5_111, 17, "292296.8146", "Copiers + Storage 24590.3718 in 14"),
    ("superstore.xls", PROFIT, 10_194, 5_111, 17, "292296.8146", "Copiers + Storage 24590.3718 in 14"),
    ("bakery.csv", {}, 21_293, 9_531, 95, "21293", "Bread + Coffee 1921 in 852"),
    ("groceries.csv", {}, 43_367, 9_835, 169, "43367", "other vegetables + whole milk 1472 in 736"),
    ("pizza/order_details.csv", PIZZA, 48_620, 21_350, 91, "817860.05", "big_meat_s + thai_ckn_l 5094.75 in 144"),
    ("chipotle.tsv", {}, 4_622, 1_834, 50, "34500.16", "Chicken Bowl + Chips and Guacamole 2454.79 in 149"),
    ("one_hot.csv", {}, 6_446, 999, 16, "6446", "Milk + chocolate 422 in 211"),
    ("webshop_orders.csv", {}, 6, 3, 3, "82.50", "Mug, large + Tea: Earl Grey 55.5 in 2"),
    ("till_items.csv", {}, 6, 3, 3, "1127.50", "Flatbread + Party tray 1112 in 1"),
]


def check_exports(folder: Path) -> Iterator[tuple[str, str, bool]]:
    import miner

    for name, settings, lines, baskets, items, total, pair in EXPORTS:
        options = ReadOptions.from_dict({key: value for key, value in settings.items() if key != "lookups"})
        ledger, _, account, _ = read(
            folder / name, options, lookups=[folder / each for each in settings.get("lookups", [])]
        )
        values, scale = next(iter(ledger.measures.values()))
        found: tuple[object, ...] = (account.kept_lines, ledger.size, len(ledger.catalog), amount(values.sum(), scale))
        wanted: tuple[object, ...] = (lines, baskets, items, Decimal(total))
        if pair:
            [best] = next(iter(miner.mine(ledger, k=1, min_items=2, max_items=2))).itemsets
            found += (f"{' + '.join(sorted(best.items))} {Decimal(best.utility).normalize():f} in {best.baskets}",)
            wanted += (pair,)
        yield name, ", ".join(map(str, found)), found == wanted
    try:
        read(folder / "broken_unquoted.csv")
        yield "broken_unquoted.csv", "read", False
    except InputError as error:
        yield "broken_unquoted.csv", str(error).partition(". ")[0], "line 2 has 23 fields" in str(error)


def checked(folder: Path) -> list[tuple[str, str, bool]]:
    return list(check_exports(folder))


def order_lines(folder: Path | None) -> tuple[bytes, list[bytes]]:
    """A header, and lines that start with the order number."""
    if folder:
        with zipfile.ZipFile(folder / "online_retail.zip") as archive:
            days = [archive.read(name).splitlines(keepends=True) for name in sorted(archive.namelist())]
        return days[0][0], [line for day in days for line in day[1:]]
    from miner.simulate import Shop

    header, *lines = io.BytesIO(b"".join(Shop("steady", items=4_000, basket_size=20).csv(27_000)))
    return header, lines


def write(path: Path, header: bytes, lines: list[bytes], count: int) -> None:
    with path.open("wb") as file:
        file.write(header)
        for copy, start in enumerate(range(0, count, len(lines))):
            prefix = b"%d-" % copy if copy else b""
            file.write(prefix + prefix.join(lines[: count - start]))


def measure(program: str, path: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", PROGRAMS[program], path], stdout=DEVNULL, stderr=DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{program} failed on {path.stat().st_size:,} bytes.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def write_copies(folder: Path | None, path: Path, count: int | None) -> int:
    header, lines = order_lines(folder)
    write(path, header, lines, count or len(lines))
    return count or len(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, help="the folder of public exports")
    parser.add_argument(
        "--lines", type=int, nargs="*", default=[10_000_000, 50_000_000], help="sizes of the large files"
    )
    arguments = parser.parse_args()

    # A child starts with its parent's peak memory, so this process leaves the data to another.
    with ProcessPoolExecutor(1, get_context("spawn")) as helper, TemporaryDirectory() as scratch:
        checks = helper.submit(checked, arguments.folder).result() if arguments.folder else []
        if checks:
            print("| File | Lines, baskets, items, total, best pair | Right |\n|---|---|---|")
            rows = (f"| {name} | {found} | {'yes' if right else 'NO'} |" for name, found, right in checks)
            print(*rows, "", sep="\n")

        print("| Lines | Program | Seconds | CPU seconds | Peak MB | Times pandas |\n|---|---|---|---|---|---|")
        path, base = Path(scratch) / "lines.csv", 0.0
        for size in (None, *arguments.lines):
            count = helper.submit(write_copies, arguments.folder, path, size).result()
            for program in list(PROGRAMS)[bool(size) :]:
                wall, cpu, peak = min(measure(program, path) for _ in range(1 if size else 5))
                base = base or wall
                ratio = "" if size else f"{wall / base:.1f}"
                print(f"| {count:,} | {program} | {wall:.2f} | {cpu:.2f} | {peak:,.0f} | {ratio} |", flush=True)
    sys.exit(not all(right for _, _, right in checks))


if __name__ == "__main__":
    main()

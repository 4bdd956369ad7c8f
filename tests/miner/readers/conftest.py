from textwrap import dedent

import pytest

from miner.readers import ReadOptions, read


@pytest.fixture
def write(tmp_path):
    def write(content, name="orders.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def load(write):
    """Read text as a file. Lookup tables are given as text too."""

    def load(content, lookups=(), **options):
        tables = [write(text, f"lookup{number}.csv") for number, text in enumerate(lookups)]
        return read(write(content), ReadOptions(**options), lookups=tables)

    return load

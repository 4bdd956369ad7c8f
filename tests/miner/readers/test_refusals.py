"""Input past a limit is refused with its cause, by a process that is allowed little memory and time."""

import subprocess
import sys

import pytest

from miner.errors import InputError
from miner.readers import Limits, read
from tests.miner.readers.test_formats import deflate64_zip, saved
from tests.oversized import OVERSIZED, parquet_of_one_value

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from miner.cli import main
sys.exit(main(["inspect", sys.argv[1]]))
"""


@pytest.mark.parametrize("kind", OVERSIZED)
def test_the_command_refuses_within_a_cap(write, kind):
    make, cause = OVERSIZED[kind]
    done = subprocess.run([sys.executable, "-c", CAPPED, write(make())], capture_output=True, text=True)
    assert (done.returncode, cause in done.stderr, done.stderr.count("\n")) == (2, True, 1), done.stderr


@pytest.mark.parametrize(
    "make",
    [
        lambda: parquet_of_one_value(2_000, 100_000),
        lambda: deflate64_zip(b"order,item\n" + b"1,tea\n" * 200_000),
        lambda: saved([["order", "item"], *[[1, "x" * 30_000]] * 50]),
        lambda: b'{"order": 1, "note": "%s", "items": [%s{}]}' % (b"x" * 10_000, b'{"sku": "tea"},' * 1_000),
    ],
    ids=["parquet", "deflate64", "workbook", "flattened JSON"],
)
def test_the_limit_is_on_what_a_file_unpacks_to(write, make):
    with pytest.raises(InputError, match="past the limit of 1 MB") as raised:
        read(write(make()), limits=Limits(unpacked_bytes=2**20))
    assert raised.value.code == "too_large"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"orders": []}', "no records"),
        ("[]", "no records"),
        ('{"order": 1, "item": "a"}\n{"order": 2, "Item": "b"}\n', "'item' and 'Item', which differ only in letter"),
        ('{"orders": [\n{"order": 1, "item": "a"},\n{"order": 2 "item": "b"}\n]}', "line 3 is not valid JSON"),
        ('[{"order": 1, "item": "a"},\n{"order": 2, "ite', "line 2 is not valid JSON"),
        ('{"order": 1, "item": "a"}\n7\n', "mixes JSON objects"),
        (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    ],
)
def test_the_cause_is_named(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)

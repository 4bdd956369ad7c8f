"""A file that needs no tidying is not copied, and is still read as it was when the reading began."""

import sys

import pytest

from miner.errors import InputError
from miner.readers import read
from tests.miner.readers.plain import baskets

TEXT = "order,item,value\n" + "".join(f"{order},Tea,2\n{order},Mug,3\n" for order in range(20_000))
BASKETS = [{"Tea": 2, "Mug": 3}] * 20_000


def before_the_scan(act):
    return lambda _, stage: act() if stage == "Reading lines" else None


@pytest.mark.parametrize(
    ("text", "is_copied"),
    [
        (TEXT, False),
        (TEXT[:-1], True),
        (TEXT + "\n", True),
        (TEXT.replace("\n", "\r\n"), True),
        ("\ufeff" + TEXT, True),
    ],
    ids=["clean", "no last line end", "empty last line", "Windows", "byte order mark"],
)
def test_only_a_file_that_needs_tidying_is_copied(tmp_path, text, is_copied):
    (path := tmp_path / "sales.csv").write_bytes(text.encode())
    (scratch := tmp_path / "scratch").mkdir()
    copies = []
    progress = before_the_scan(lambda: copies.extend(scratch.glob("*/part*")))
    assert baskets(read(path, scratch=scratch, progress=progress)) == BASKETS
    assert bool(copies) == is_copied


def test_a_file_that_must_be_rewritten_is_left_as_it_is(tmp_path):
    (path := tmp_path / "sales.csv").write_bytes(content := (TEXT + '20000,"Tea" bags,2\n').encode())
    assert baskets(read(path)) == [*BASKETS, {"Tea bags": 2}]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)


@pytest.mark.parametrize("more", [b"20000,Tea,2\n20000,Mug,1", b'20000,"Te', b"\xff\n"])
def test_lines_that_are_added_meanwhile_are_not_read(tmp_path, more):
    (path := tmp_path / "sales.csv").write_bytes(TEXT.encode())
    assert baskets(read(path, progress=before_the_scan(lambda: path.write_bytes(TEXT.encode() + more)))) == BASKETS


@pytest.mark.parametrize("text", [TEXT[:100], TEXT.replace("Tea", "Coffee")], ids=["shorter", "longer"])
def test_a_file_that_is_rewritten_meanwhile_is_refused(tmp_path, text):
    (path := tmp_path / "sales.csv").write_bytes(TEXT.encode())
    with pytest.raises(InputError, match="was changed while it was being read"):
        read(path, progress=before_the_scan(lambda: path.write_bytes(text.encode())))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not allow all these names.")
@pytest.mark.parametrize("name", ["a\\b.csv", "{a,b}.csv", "it's é.csv.gz", "a=1#%20 .csv", "a?.csv", "\udcff/a.csv"])
def test_any_name_will_do_and_may_be_given_twice(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_bytes(TEXT.encode())
    assert baskets(read([path, path])) == BASKETS

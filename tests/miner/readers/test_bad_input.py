import gzip
import random
from contextlib import suppress

import pytest

from miner.errors import InputError
from miner.readers import Limits, OptionError, Question, ReadOptions, read
from tests.miner.readers.test_containers import HEADER, TEXT, zipped
from tests.miner.readers.test_exports_as_they_come import PRICED, UNPRICED

LONG = HEADER + "".join(f"{number},Tea,1.5\n" for number in range(5000))

BAD = [
    (b"", "is empty"),
    ("\n \n,,\n", "is empty"),
    (HEADER, "a header but no lines"),
    (random.Random(1).randbytes(5000), "binary file"),
    (bytes(5000), "binary file"),
    ("%PDF-1.7\n", "a PDF"),
    ("<html><body>Please log in</body></html>", "HTML"),
    (gzip.compress(LONG.encode())[:-40], "damaged or cut short"),
    (zipped({"a.csv": TEXT})[:-30], "damaged or cut short"),
    (zipped({}), "no data files"),
    (zipped({"xl/workbook.xml": "x"}), "cannot be read as a workbook"),
    (b"PAR1 and no more", "cannot be read as Parquet"),
    ('{"order": 1, "item": "a"}\n{"order": 2, "item": }\n', "line 2 is not valid JSON"),
    (HEADER + "1,Mug, large,18\n", "line 2 has 4 fields, but the header has 3.*quotes"),
    (LONG + "1,Mug, large,18\n", "line 5002 has 4 fields"),
    (HEADER + '1,Tea,1\n2,"Mug,18\n3,Tea,1\n', "line 3 has a quote"),
    (HEADER + '1,Tea,1\n2,"Mug,18\n3,"Tea",1\n', "line 3 has a quote"),
    (LONG + '1,"Mug', "line 5002 has a quote"),
    (LONG + "1,Mug", "line 5002: value is empty"),
    ('Title\n\norder,item,value,note\n1,a,1,"x\n\ny"\n\n2,b,oops,\n', "line 8: value is 'oops'"),
    ('a,b\nc\n"d,e\n', "line 3 has a quote"),
    ("1 2:3:1 2\n# note\n1 2:3:1\n", "line 3 has 2 items but 1 utilities"),
    ("1 2:3:1 2\n1 2\n", "line 2 is not in the form items:total:utilities"),
    ("1 2:3:1 2\n1 2:3:1 x\n", "line 2: utility is 'x'"),
    ("a,b,c\n" + "1,0,1\n0,1,0\n" * 3 + "1,maybe,0\n", "line 8: quantity is 'maybe'"),
    ("order,item\n1,\n2,\n", "item"),
    ("product,price\nTea,2.5\nMug,3.5\n", "Which column .* order .* `order`"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=[message for _, message in BAD])
def test_the_message_names_the_place_and_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_things_that_are_not_files(tmp_path):
    for source, message in [(tmp_path / "gone.csv", "Cannot open gone.csv"), ([], "No file"), (7, "Cannot read")]:
        with pytest.raises(InputError, match=message):
            read(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item": "sku"}, "item: there is no column 'sku'; the columns are order, item, value"),
        ({"returns": "keep"}, "returns: must be one of"),
        ({"price": "a", "value": "b"}, "not both"),
        ({"encoding": "rot13"}, "not a known text encoding"),
        ({"encoding": "ascii"}, "is not ascii text"),
        ({"delimiter": "ab"}, "one character"),
        ({"colour": "red"}, "not a reading option"),
    ],
)
def test_impossible_options(write, options, message):
    with pytest.raises(OptionError, match=message):
        read(write(TEXT), ReadOptions.from_dict(options))


@pytest.mark.parametrize(
    ("content", "limits", "message"),
    [
        (gzip.compress(LONG.encode()), Limits(unpacked_bytes=10_000), "unpacked data past the limit"),
        (zipped({"a.csv": LONG}), Limits(unpacked_bytes=10_000), "unpacked data past the limit"),
        (zipped({f"{number}.csv": TEXT for number in range(9)}), Limits(files=5), "more than 5 files"),
        (TEXT, Limits(columns=2), "3 columns, and the limit is 2"),
        (TEXT + "3," + "x" * 3000 + ",1\n4,a,1\n", Limits(line_length=1000), "line 5 is longer than the limit"),
    ],
    ids=["gzip", "zip", "files", "columns", "line"],
)
def test_limits(write, content, limits, message):
    with pytest.raises(InputError, match=message):
        read(write(content), limits=limits)


def test_lookups_that_do_not_fit(load, write):
    text = "order,item\n1,a\n1,b\n2,c\n"
    with pytest.raises(Question, match=r"line 4: lookup0\.csv has no price for item 'c'"):
        load(text, lookups=["item,price\na,1\nb,2\n"])
    with pytest.raises(InputError, match="line 2: item 'a' comes again"):
        load(text, lookups=["item,price\na,1\nb,2\nc,2\na,3\n"])
    with pytest.raises(InputError, match="does not go with"):
        read([write(text), write("1 2:3:1 2\n", "other.txt")])
    with pytest.raises(InputError, match="does not go with"):
        load(text, lookups=["town,people\nx,1\ny,2\n"])


@pytest.mark.parametrize("name", [*PRICED, *UNPRICED])
def test_a_mangled_file_is_read_or_refused_but_never_crashes(write, name):
    rng = random.Random(name)
    content = bytearray(write((PRICED | UNPRICED)[name]).read_bytes())
    for _ in range(3):
        place = rng.randrange(len(content))
        content[place : place + rng.choice([0, 1, 9])] = rng.choice(
            [b"", b",", b'"', b"\n", b"\0", b"-", b"\xff", b":"]
        )
        with suppress(InputError):
            account = read(write(bytes(content))).reconciliation
            assert account.kept_lines > 0

"""A note or an error is data, and each interface names the option in its own way."""

import io
import pickle

import pytest

from miner import Query, QueryError
from miner.cli.console import as_flag
from miner.messages import worded
from miner.readers import Question, ReadOptions, read
from thudsweb.datasets.labels import for_page


def test_a_note_names_its_option_as_each_interface_does():
    [note] = read(io.BytesIO(b"order,item,quantity,price\n1,tea,2,3\n1,jam,1,2\n2,tea,-1,3\n")).notes
    note = pickle.loads(pickle.dumps(note))
    assert (note.code, note.option, note.values) == ("returns_netted", "returns", {"count": 1})
    assert note.endswith("set returns='drop'.")
    assert worded(note, as_flag).endswith("set --returns drop.")
    assert for_page(note).endswith("set “Returns” to “Leave out”.")


def test_text_from_the_file_is_never_taken_for_an_option_or_a_placeholder():
    with pytest.raises(Question) as raised:
        read(
            io.BytesIO(b"order,item,value\n" + b"1,tea,2\n" * 20 + b"2,jam,{option} --price\n"),
            ReadOptions(value="value"),
        )
    error = pickle.loads(pickle.dumps(raised.value))
    assert "'{option} --price'" in for_page(error.message)
    assert "set --skip-unreadable (" in worded(error.message, as_flag)


def test_an_impossible_setting_is_named_by_its_flag():
    with pytest.raises(QueryError) as raised:
        Query(min_baskets=-1)
    assert str(raised.value).startswith("min_baskets: ")
    assert worded(raised.value.message, as_flag).startswith("--min-baskets: ")

"""What is done in batches, pieces and files on large input gives what is done at once on small input."""

import pickle
import random

import numpy as np
import pytest

from miner.data import mapped
from miner.data.ledger import Ledger
from miner.readers import ReadOptions, pipeline, read
from miner.readers.baskets import arrays, grouping
from miner.readers.tables import database, dictionary
from tests.miner.readers.plain import baskets, fates, orders, times


def sales(rng):
    lines = []
    for order in range(400):
        day, customer, store = rng.randrange(1, 29), rng.choice(["", *map(str, range(100, 130))]), rng.choice("NS")
        for _ in range(rng.randrange(1, 6)):
            item, quantity = rng.randrange(200), rng.choice([1, 2, 3, 6, -1])
            name = rng.choice([f"Item {item}"] * 5 + [f" item  {item}", ""])
            lines.append(f"{order},2025-03-{day:02},{customer},{store},P{item},{name},{quantity},{item % 7 + 0.25}\n")
    rng.shuffle(lines)
    return "order,date,customer,store,sku,description,quantity,unit price\n" + "".join(lines)


@pytest.mark.parametrize("seed", range(3))
def test_the_size_of_the_pieces_changes_nothing(write, monkeypatch, tmp_path, seed):
    path, left_out = write(sales(random.Random(seed))), tmp_path / "left-out.csv"

    def outcome():
        reading = read(path, ReadOptions(returns="match"), left_out=left_out)
        ledger = reading.ledger
        stores = ledger.columns["store"].codes.tolist()
        history = {name.rpartition("-")[2]: array for name, array in ledger.history.items()}
        hashes = history["index"][0].tolist()  # of the orders; the customers' are salted
        return baskets(reading), orders(reading), times(reading), fates(reading), ledger.catalog.names, stores, hashes

    at_once, listed = outcome(), left_out.read_bytes()
    for module, name in [
        (arrays, "_PIECE"),
        (grouping, "_LEAST_SHARE"),
        (database, "_BATCH"),
        (database, "_SPILLED_LINES"),
        (database, "_TEXTS_AT_ONCE"),
        (mapped, "_WRITTEN_AT_ONCE"),
        (dictionary, "_FEW_WORDS"),
    ]:
        monkeypatch.setattr(module, name, 37)
    assert (outcome(), left_out.read_bytes()) == (at_once, listed)


def test_a_history_in_temporary_files_outlives_them_and_can_be_saved_and_appended_to(monkeypatch, tmp_path):
    monkeypatch.setattr(database, "_SPILLED_LINES", 37)
    monkeypatch.setattr(mapped, "_WRITTEN_AT_ONCE", 37)
    monkeypatch.setattr(pipeline, "FEW_LINES", 0)
    header, *lines = sales(random.Random(0)).splitlines(keepends=True)
    (old := tmp_path / "old.csv").write_text(header + "".join(lines))
    (new := tmp_path / "new.csv").write_text(header + "".join(f"9{line}" for line in lines[:20]))
    options, left_out = ReadOptions(returns="match"), tmp_path / "left-out.csv"
    (scratch := tmp_path / "scratch").mkdir()
    first = read(old, options, scratch=scratch, left_out=left_out).ledger
    scratch.rmdir()
    assert any(isinstance(array, np.memmap) for array in first.history.values())
    first.save(tmp_path / "saved")

    together = baskets(read([old, new], options, left_out=left_out)), sorted(left_out.read_bytes().splitlines())
    for ledger in (first, Ledger.load(tmp_path / "saved"), pickle.loads(pickle.dumps(first))):
        appended = read(new, onto=ledger, left_out=left_out)
        assert (baskets(appended), sorted(left_out.read_bytes().splitlines())) == together


@pytest.mark.parametrize("zones", [[" -0500", " -0400"], ["Z", " UTC", "+05:30", "-03:30", ""], ["+01:00"]])
def test_iso_times_with_zones_are_read_as_any_other_spelling_is(tmp_path, zones):
    rng, path = random.Random(0), tmp_path / "sales.csv"
    clocks = [f"{rng.randrange(3):02}:{rng.randrange(60):02}{rng.choice(['', ':07', ':59.9'])}" for _ in range(60)]
    text = "".join(f"{order},2025-11-02 {clock}{rng.choice(zones)},Tea\n" for order, clock in enumerate(clocks))
    found = []
    for spelled in (text, text.replace("2025-11-02", "2025/11/02")):
        path.write_text("order,date,item\n" + spelled)
        found.append((orders(reading := read(path)), times(reading)))
    assert found[0] == found[1]

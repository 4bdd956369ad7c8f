import pytest

from miner.simulate import Shop
from miner.simulate.examples import EXAMPLES
from thudsweb.explore import pictures


def drawn(client, run, **choice):
    response = client.get(f"/runs/{run.pk}/structure/picture", choice)
    assert response.status_code == 200
    return response.context.get("picture") or response.json()["html"]


@pytest.mark.parametrize(("name", "sizes"), [("thuds", [13, 12]), ("lattice", [9, 11])])
def test_the_papers_examples_are_drawn_whole(local_client, mined, name, sizes):
    example = EXAMPLES[name]
    run = mined(example.ledger, **example.query.to_dict())
    whole = [drawn(local_client, run, window=window) for window in (0, 1)]
    assert [picture.drawn for picture in whole] == [picture.size for picture in whole] == sizes
    assert not any(picture.sideways for picture in whole)


@pytest.mark.parametrize("kind", ["tree", "lattice"])
def test_a_large_structure_shows_its_heaviest_part_without_overlaps(local_client, mined, kind):
    run = mined(Shop().ledger(200), batch=100, closed=True)
    picture = drawn(local_client, run, kind=kind, nodes=100)
    assert 50 < picture.drawn <= 100 < picture.size
    for place, one in enumerate(picture.boxes):
        assert 0 <= one.x <= picture.width - one.width
        assert 0 <= one.y <= picture.height - one.height
        for other in picture.boxes[:place]:
            apart_in_x = one.x >= other.x + other.width or other.x >= one.x + one.width
            assert apart_in_x or one.y >= other.y + other.height or other.y >= one.y + one.height


def test_what_cannot_be_drawn_is_explained(local_client, mined, monkeypatch):
    assert "negative values" in drawn(local_client, mined(measure="profit"))
    monkeypatch.setattr(pictures, "MAX_NODES", 2)
    assert "too large to build" in drawn(local_client, mined(), kind="lattice")


def test_pictures_are_built_one_at_a_time(local_client, mined):
    run = mined()
    with pictures._building:
        assert local_client.get(f"/runs/{run.pk}/structure/picture").status_code == 202
    assert drawn(local_client, run).drawn

"""Files that a source adds, in one step with its own cursor."""

import pytest

from miner.errors import InputError
from tests.exports import APRIL, HEADER, MARCH
from thudsweb.datasets import pulls, services
from thudsweb.datasets.models import Dataset, Upload
from thudsweb.datasets.receiving import Received


@pytest.fixture
def pull(tmp_path_factory):
    def pull(content, commit=lambda: None):
        (path := tmp_path_factory.mktemp("pulled") / "rows").write_bytes(content)
        return pulls.add_files(Dataset.objects.get(), [Received(path, "rows.csv", False)], commit)

    return pull


def test_a_pull_is_appended_like_an_upload(api, pull):
    march, cursor = api.upload({"march.csv": MARCH}), []
    added = pull(APRIL, lambda: cursor.append("April"))
    after = api.get(march)
    assert (after["baskets"], after["total"], cursor) == (4, 37, ["April"])
    assert (added["baskets"], float(added["total"])) == (1, 37 - march["total"])


def test_a_pull_that_fails_changes_nothing(api, pull, on_disk):
    march, before = api.upload({"march.csv": MARCH}), on_disk()
    with pytest.raises(ZeroDivisionError):
        pull(APRIL, lambda: 1 / 0)
    with pytest.raises(InputError):
        pull(b"%PDF-1.7", lambda: pytest.fail("The cursor moved."))
    assert (api.get(march), on_disk()) == (march, before)


def test_a_pull_waits_for_another_change(api, pull):
    api.send({"april.csv": APRIL}, to=api.upload({"march.csv": MARCH}), review=True)
    with pytest.raises(services.Conflict):
        pull(APRIL)


def test_rows_that_are_sent_again_do_not_pile_up(api, pull):
    march, cursor = api.upload({"march.csv": MARCH}), []
    pull(APRIL)
    after = api.get(march)
    assert Upload.objects.last().path.read_bytes() == HEADER + APRIL[APRIL.index(b"A4") :]
    assert after["reconciliation"]["lines"] == 8
    assert pull(APRIL, lambda: cursor.append("again"))["lines"] == 0
    assert (api.get(march), cursor) == (after, ["again"])
    pull(APRIL.replace(b"Tea,1", b"Tea,3"))
    assert api.get(march)["total"] == 43

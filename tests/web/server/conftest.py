import pytest

from miner.simulate import Shop
from thudsweb.datasets.services import store_ledger


@pytest.fixture(scope="session")
def ledger():
    return Shop(items=60, seed=1).ledger(2000)


@pytest.fixture
def dataset(work_off, user, ledger):
    return store_ledger(user, "Shop", ledger)

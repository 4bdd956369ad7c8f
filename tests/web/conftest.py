import pytest

from thudsweb.runs.signals import windows_stored


@pytest.fixture
def stored():
    """The indexes of the windows that were announced, by kind."""
    kinds = {"news": [], "history": [], "revised": []}

    def note(**told):
        for kind, indexes in kinds.items():
            indexes += told[kind]

    windows_stored.connect(note)
    yield kinds
    windows_stored.disconnect(note)

"""What a ledger looks like: its headline figures, and the numbers behind the dataset page's charts."""

from typing import Any

import numpy as np

from miner.amounts import amount
from miner.ledger import Ledger


def summarise(ledger: Ledger) -> dict[str, Any]:
    measure, (values, scale) = next(iter(ledger.measures.items()))
    start, end = (None, None) if ledger.times is None else ledger.times[[0, -1]].astype("M8[s]").astype(str).tolist()
    return {
        "lines": len(ledger.items),
        "baskets": ledger.size,
        "items": len(ledger.catalog),
        "total": str(amount(int(np.sum(values)), scale)),
        "measure": measure,
        "measures": list(ledger.measures),
        "columns": list(ledger.columns),
        "start": start,
        "end": end,
    }

"""Amounts in several currencies are never added: one currency is mined, and the user says which."""

from collections.abc import Collection

import numpy as np

from miner.messages import Message
from miner.readers.baskets.arrays import counted, narrowed
from miner.readers.baskets.lines import MappedLines
from miner.readers.errors import OptionError, Question
from miner.readers.mapping.vocabulary import MISSING
from miner.readers.tables.database import Flags, literal

_IN_AMOUNT = r"if(regexp_matches(text, '\d'), regexp_extract(text, '[A-Z]{0,3}\p{Sc}|[A-Z]{3}|zł|Kč|kr'), '')"
_CODES = {"€": "EUR", "EURO": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "R$": "BRL", "ZŁ": "PLN", "KČ": "CZK"}
_SHARED_SIGNS = {"$": ("USD", "CAD", "AUD", "NZD", "MXN"), "¥": ("JPY", "CNY"), "KR": ("SEK", "NOK", "DKK")}
_MOST_OFFERED = 40


def leave_out_other_currencies(lines: MappedLines) -> Flags:
    """Returns the lines left out, whose money is no part of any total."""
    mapping, none = lines.mapping, np.zeros_like(lines.audit.kept)
    money = mapping.price or mapping.value
    name = mapping.currency_column or (money if lines.given.currency_column is None else "")
    if not (money and name):
        return none
    if name == money:
        cells, expression = lines.column(name), _IN_AMOUNT
    else:
        cells, expression = lines.order_field(name), f"if(regexp_full_match(text, {literal(MISSING)}, 'i'), '', text)"
    spellings, of_word = np.unique(cells.compute(expression)[0].astype(str), return_inverse=True)
    written = set(map(_code, spellings))
    labels, of_spelling = np.unique([_code(each, written) for each in spellings], return_inverse=True)
    if len(labels) == 1:  # only the empty cell
        return none
    codes = narrowed(of_spelling)[of_word][cells.codes]
    counts = counted(codes, len(labels), lines.sold)
    found = {
        str(labels[code]): int(counts[code]) for code in np.argsort(-counts, kind="stable") if code and counts[code]
    }
    if not found:
        return none
    chosen = _code(mapping.currency, written) if mapping.currency else None
    if not chosen and len(found) > 1:
        text = "{column} has amounts in {count} currencies, which cannot be added up. Which one is to be mined?"
        choices = {
            code: f"{code}: {count:,} line{'s' * (count > 1)}" for code, count in [*found.items()][:_MOST_OFFERED]
        }
        raise Question("currency", Message("currencies", text, column=money, count=len(found)), choices)
    if chosen and chosen not in found:
        text = "no line is in {chosen}; the amounts are in {found}"
        raise OptionError(
            "currency", Message("no_such_currency", text, chosen=chosen, found=", ".join([*found][:_MOST_OFFERED]))
        )
    chosen = chosen or next(iter(found))
    lines.decide(currency=chosen, currency_column=name)
    # Where there is only one currency, a line that names none is in it.
    others = (labels != chosen)[codes] & ((codes != 0) | (len(found) > 1)) & lines.audit.kept
    lines.audit.leave_out(others, f"not in {chosen}")
    return others


def _code(text: str, written: Collection[str] = ()) -> str:
    """A sign that several currencies share is the one of them that the file names, if it names just one."""
    text = text.strip().upper()
    meant = [code for code in _SHARED_SIGNS.get(text, ()) if code in written]
    return meant[0] if len(meant) == 1 else _CODES.get(text, text)

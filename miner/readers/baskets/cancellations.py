"""Orders that were cancelled, voided, failed or wholly refunded, and so are not sales."""

import re

import numpy as np

from miner.messages import Message, Option
from miner.readers.baskets.arrays import among
from miner.readers.baskets.lines import MappedLines
from miner.readers.mapping.status_words import A_RETURN, CANCELLED, FAILED, NOT_YET_OR_WHOLLY, REFUNDED, UNSOLD, VOIDED
from miner.readers.mapping.vocabulary import MISSING, NO, YES, plain, rank
from miner.readers.tables.database import Flags

_NEGATIVE = r"\D*[-−(].*[1-9].*|.*[1-9].*\d?-"


def find_cancelled(lines: MappedLines) -> None:
    """Fill in `lines.cancelled`."""
    if lines.mapping.cancelled == "keep" or not lines.mapping.status:
        return
    lines.decide(cancelled="drop")
    found: dict[str, Flags] = {}
    for name in lines.mapping.status or ():
        for reason, flags in _marked(lines, name).items():
            if flags.any():
                found[reason] = found.get(reason, False) | flags
    if not found:
        return
    amounts = filter(None, (lines.mapping.quantity, lines.mapping.price, lines.mapping.value))
    minus = np.logical_or.reduce(
        [marked_as_returns(lines), *(lines.column(name).matches(_NEGATIVE) for name in amounts)]
    )
    sales, orders = lines.audit.kept & ~minus, lines.order_keys
    standing = among(orders, orders[sales & ~np.logical_or.reduce(list(found.values()))])
    for reason in filter(found.__contains__, UNSOLD):
        # A refund line is a return. It goes only with the sale that it undoes, or if it never went through itself.
        undoes = among(orders, orders[sales & found[reason]]) & (found[reason] | ~standing)
        void = found[reason] & ~standing & (reason in (VOIDED, FAILED))
        lines.cancelled[reason] = np.where(minus, undoes | void, found[reason])


def _marked(lines: MappedLines, name: str) -> dict[str, Flags]:
    word = plain(name)
    is_the_lines = re.match("line|item|product|void|isvoid", word) or rank("status", name) == 1
    cells = lines.column(name) if is_the_lines else lines.order_field(name)
    if rank("void", name) is None:
        is_final = ~cells.matches(NOT_YET_OR_WHOLLY)
        found = {reason: cells.matches(pattern) & is_final for reason, pattern in UNSOLD.items()}
        return found | {REFUNDED: found[REFUNDED] & ~cells.matches(A_RETURN)} if _is_type(name) else found
    if "refund" in word:  # an amount may be a part of the order
        return {REFUNDED: cells.matches(f"{YES}|1" if cells.matches(f"{YES}|1|{NO}").all() else YES)}
    return {
        VOIDED if re.search("void|deleted", word) else CANCELLED: ~cells.matches(
            f"{NO}|{MISSING}|0000-00-00.*|not .*|active|ok"
        )
    }


def _is_type(name: str) -> bool:
    return plain(name).endswith("type")


def marked_as_returns(lines: MappedLines) -> Flags:
    """Some exports tell a refund by the row's type, and give its quantity no minus."""
    types = [lines.column(name).matches(A_RETURN) for name in lines.mapping.status or () if _is_type(name)]
    return np.logical_or.reduce([np.zeros_like(lines.audit.kept), *types])


def leave_out_cancelled(lines: MappedLines) -> None:
    for reason, flags in lines.cancelled.items():
        lines.audit.leave_out(flags, reason)
        if count := int(lines.audit.left_out(reason).sum()):
            text = "Lines of {reason} are left out ({count:,}). To keep them, set {option}."
            lines.notes.append(Message("cancelled", text, Option("cancelled", "keep"), count=count, reason=reason))

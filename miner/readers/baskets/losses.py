"""A guessed column that leaves out much of the file is a question for the user."""

import re

import numpy as np

from miner.data.ledger import Measure
from miner.messages import Message
from miner.readers.baskets.lines import NO_ITEM, NO_ORDER, MappedLines
from miner.readers.errors import Question

FEW_PERCENT = 0.03


def ask_about_losses(lines: MappedLines, measures: dict[str, Measure]) -> None:
    mapping, (measure, (values, _)) = lines.mapping, next(iter(measures.items()))
    unread = [name for name in lines.doubts.rivals.get("value", []) if not lines.column(name).blank.all()]
    if unread and "value" in lines.doubts.guessed and not (mapping.price or mapping.value):
        role = (
            "price"
            if re.search("price|preis|prix|precio", unread[0], re.I) and "total" not in unread[0].lower()
            else "value"
        )
        text = "No column is known to be the money. Which one holds {what}?"
        question = Message("no_money", text, what="the price of one unit" if role == "price" else "each line's value")
        raise Question(role, question, {name: name for name in unread} | {"": "None: count units"})
    counts = lines.doubts.rivals.get("quantity", []) if mapping.price and not mapping.quantity else []
    counts = [name for name in counts if (~lines.column(name).matches("|1([.,]0+)?") & lines.audit.kept).any()]
    if counts and lines.given.quantity is None:
        question = Message("which_quantity", "No column is known to be the quantity. Which one holds it?")
        raise Question("quantity", question, {name: name for name in counts} | {"": "None: each line is one unit"})
    for role, reason, names in (("order", NO_ORDER, mapping.order or ()), ("item", NO_ITEM, (mapping.item,))):
        lost = lines.audit.left_out(reason)
        if role not in lines.doubts.guessed or len(names) != 1 or not lost.any():
            continue
        if lines.given.skip_unreadable and not lines.doubts.rivals[role]:
            continue
        # A row with neither an item nor an amount is a remark.
        lost &= (values != 0) | (role == "order")
        counted, sizes = lines.audit.kept | lost, np.abs(values)
        shares = {
            "lines": lost.sum() / max(counted.sum(), 1),
            measure: sizes[lost].sum() / max(sizes[counted].sum(), 1),
        }
        if shares[of := max(shares, key=shares.__getitem__)] > FEW_PERCENT:
            text = "{column} is empty for {share:.0%} of the {of}, first at {place}. Which column holds the {role}?"
            place = lines.audit.place(int(lost.argmax()))
            question = Message(
                "many_left_out", text, column=names[0], share=float(shares[of]), of=of, place=place, role=role
            )
            rivals = {name: name for name in lines.doubts.rivals[role]}
            raise Question(role, question, {**rivals, names[0]: f"{names[0]}, leaving those lines out"})

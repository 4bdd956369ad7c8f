"""Giving a recognised export the roles that its vendor's profile declares."""

from collections.abc import Iterable

from miner.messages import Message, Option
from miner.readers.errors import OptionError
from miner.readers.mapping.assignment import Assignment
from miner.readers.mapping.profile import Profile, columns_among
from miner.readers.mapping.vendors import PROFILES
from miner.readers.options import REVENUE_ROLES
from miner.readers.tables.sample import SampleColumn


def recognise(assigned: Assignment, header: Iterable[str]) -> Profile | None:
    """Roles that the user gave stand. The order, item, date and amounts stay open if their columns were cut out."""
    chosen, header = assigned.given.profile, list(header)
    key = chosen or next((key for key, profile in PROFILES.items() if profile.fits(header)), None)
    if not key or not (profile := PROFILES.get(key)):
        return None

    def present(wanted: str) -> list[SampleColumn]:
        return [assigned.sample[name] for name in columns_among(wanted, assigned.sample)]

    if not present(f"{profile.name}|{profile.code}"):
        if chosen:
            text = "the file does not have the columns of this export: {title}"
            raise OptionError("profile", Message("profile_misfit", text, title=profile.title))
        return None
    assigned.options = {"profile": key} | {
        option: choice for option, choice in profile.options.items() if getattr(assigned.given, option) is None
    }
    assigned.notes.append(
        Message(
            "recognised",
            "Recognised: {title}. To guess its columns instead, set {option}.",
            Option("profile", "none"),
            title=profile.title,
        )
    )
    for role in ("order", "time", "clock", "quantity"):
        assigned.settle(role, (column for column in present(getattr(profile, role)) if column.filled))
    for role in ("customer", "currency_column"):
        assigned.settle(role, present(getattr(profile, role)))
        assigned.roles.setdefault(role, "")
    assigned.roles.setdefault("status", tuple(columns_among(profile.status, assigned.sample)))

    names = [column for column in present(profile.name) if column.filled]
    codes = [code for code in present(profile.code) if code.filled and (not names or code.identifies(names[0]))]
    assigned.settle("item", codes + names)
    if assigned["item"] in present(profile.code):
        assigned.settle("name", names)
    assigned.roles.setdefault("name", "")

    if not (assigned["price"] or assigned["value"]):
        assigned.settle("value", present(profile.value))
        assigned.settle("price", [] if assigned["value"] else present(profile.price))
    if assigned["price"] in present(profile.price) or assigned["value"] in present(profile.value):
        for role in ("discount", "order_discount", "refund"):
            free = assigned.free(empty_too=True)
            assigned.settle(role, (column for column in present(getattr(profile, role)) if column in free))
        for role in REVENUE_ROLES:
            assigned.roles.setdefault(role, "")
        if assigned["discount"] in present(profile.discount):
            assigned.options["discount_as"] = assigned.given.discount_as or "amount"
        if profile.cents:
            assigned.options["amounts_in"] = assigned.given.amounts_in or "cents"
        assigned.reserved = {column.name for column in present(profile.price)}
    row_type = profile.sales_rows[0] if profile.sales_rows else ""
    assigned.doubts.checks += columns_among(
        f"{profile.net_subtotal}|{profile.gross_subtotal}|{row_type}", assigned.sample
    )
    return profile

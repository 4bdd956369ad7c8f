"""Everything the library raises on purpose. Each message is fit to show to a user as it stands."""


class MinerError(Exception):
    """The base of all the library's errors."""


class InputError(MinerError, ValueError):
    """The data cannot be read or mined as given."""


class QueryError(MinerError, ValueError):
    """A setting is impossible. `field` names the `Query` field, so that a form can point at it."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(field, reason)
        self.field = field
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}"


class OverBudget(MinerError):
    """One window ran out of time or memory. The driver reports that window as incomplete and goes on."""


class Cancelled(MinerError):
    """`Budget.cancel` stopped the work."""

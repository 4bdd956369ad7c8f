"""A named address, and the accounts that may use it."""

from django.conf import settings
from django.db import models

from thudsweb.connections import addresses
from thudsweb.connections.addresses import Kind
from thudsweb.server import redaction


class Connection(models.Model):
    """One from the environment is never saved, and has no `pk`."""

    name = models.CharField(max_length=60, unique=True)
    kind = models.CharField(max_length=16, choices=Kind)
    address = models.TextField(help_text="Holds secrets. Read it with `reveal`.")
    everyone = models.BooleanField(default=False)
    accounts = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")

    # In place of `accounts`, for one from the environment.
    usernames: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def is_channel(self) -> bool:
        return self.kind == Kind.CHANNEL

    @property
    def is_database(self) -> bool:
        return self.kind in addresses.DATABASES

    @property
    def granted(self) -> list[str]:
        return sorted([account.username for account in self.accounts.all()] if self.pk else self.usernames)

    def reveal(self) -> str:
        """The address, for a driver or for Apprise. From now on this process masks its secrets in the log."""
        redaction.keep_out_of_log(self._secrets)
        return self.address

    def scrub(self, text: str) -> str:
        """For a library's error. Not for text that a user chose, who could then test guesses at the password."""
        return redaction.redact(text, self._secrets)

    @property
    def _secrets(self) -> set[str]:
        return addresses.secrets_in(self.address, Kind(self.kind))

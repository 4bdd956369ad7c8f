"""API tokens, and the record of sign-in attempts that the throttle counts."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import OperationalError, models
from django.utils import timezone

TOKEN_PREFIX = "thuds_"
# Noting every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=5)


class Token(models.Model):
    """Lets a script act as its owner. Only a digest is stored, so a copy of the database opens nothing."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, owner: User, name: str) -> str:
        """Make a token and return its secret, which cannot be seen again."""
        secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
        cls.objects.create(owner=owner, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def holder(cls, secret: str) -> User | None:
        token = cls.objects.select_related("owner").filter(digest=_digest(secret), owner__is_active=True).first()
        if token is None:
            return None
        now = timezone.now()
        if token.last_used is None or now - token.last_used > LAST_USED_PRECISION:
            # On a full disk the holder must still be able to read and delete.
            with suppress(OperationalError):
                cls.objects.filter(pk=token.pk).update(last_used=now)
        return token.owner


class SignInAttempt(models.Model):
    """A recent attempt that has not succeeded. It is in the database so that all web processes share the count."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now, db_index=True)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()

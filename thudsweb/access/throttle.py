"""Slows the guessing of passwords without letting one stranger lock an account's owner out."""

from datetime import timedelta

from django.db.models import Count, Q
from django.utils import timezone

from thudsweb.access.models import SignInAttempt

PERIOD = timedelta(minutes=15)
MOST_FOR_NAME_AT_ADDRESS = 5
MOST_FOR_ADDRESS = 50
MOST_FOR_NAME = 100


def admit(username: str, address: str) -> bool:
    """Whether this attempt may be judged. It is counted first, so that guesses sent at once cannot all slip through."""
    SignInAttempt.objects.filter(at__lt=timezone.now() - PERIOD).delete()
    attempt = SignInAttempt.objects.create(username=username, address=address)
    recent = SignInAttempt.objects.aggregate(
        both=Count("pk", filter=Q(username=username, address=address)),
        here=Count("pk", filter=Q(address=address)),
        named=Count("pk", filter=Q(username=username)),
    )
    if (
        recent["both"] > MOST_FOR_NAME_AT_ADDRESS
        or recent["here"] > MOST_FOR_ADDRESS
        or recent["named"] > MOST_FOR_NAME
    ):
        attempt.delete()
        return False
    return True


def forgive(username: str, address: str | None = None) -> None:
    """Forget a name's failures, at one address or at all."""
    attempts = SignInAttempt.objects.filter(username=username)
    (attempts if address is None else attempts.filter(address=address)).delete()

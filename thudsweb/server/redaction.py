"""Keeping secrets out of the log, whichever library quotes them."""

import logging
import re
from collections.abc import Iterable

MASK = "***"

_known: set[str] = set()


def redact(text: str, secrets: Iterable[str]) -> str:
    """Whole words only: masking a short password inside other words would spell it out."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)" if len(secret) < 8 else re.escape(secret), MASK, text)
    return text


def keep_out_of_log(secrets: Iterable[str]) -> None:
    _known.update(secrets)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record), _known.copy())

"""A column of bytes that the database holds compressed."""

from typing import Any

import zstandard
from django.db import models


class CompressedField(models.BinaryField):
    """A window's JSON shrinks about sixfold, and PostgreSQL's own compression takes longer than the mining."""

    def get_prep_value(self, value: Any) -> bytes:
        return zstandard.compress(value, level=1)

    def from_db_value(self, value: bytes, *_: Any) -> bytes:
        return zstandard.decompress(value)

"""The ids of a stream's kept baskets, written and removed a request at a time, in one statement."""

import orjson
from django.db import connection

from thudsweb.streams.models import Receipt, Stream

_TABLE = Receipt._meta.db_table
_ELEMENTS = {"sqlite": "json_each(%s)", "postgresql": "json_array_elements_text(%s::json)"}


def claim(stream: Stream, ids: list[str]) -> list[bool]:
    """For each basket, whether it is new. One with no id always is."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {_TABLE} (stream_id, basket) SELECT %s, value FROM {_ELEMENTS[connection.vendor]} "
            "WHERE value <> '' ON CONFLICT DO NOTHING RETURNING basket",
            [stream.pk, orjson.dumps(ids).decode()],
        )
        claimed = dict.fromkeys((row[0] for row in cursor.fetchall()), True)
    return [not order or claimed.pop(order, False) for order in ids]


def forget(stream: Stream, ids: list[str]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {_TABLE} WHERE stream_id = %s AND basket IN "
            f"(SELECT value FROM {_ELEMENTS[connection.vendor]})",
            [stream.pk, orjson.dumps(ids).decode()],
        )

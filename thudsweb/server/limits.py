"""Refuses a request body that is too large before it is stored, since Django reads it all before any view runs."""

import shutil
from typing import Any

from django.conf import settings

from thudsweb.access.sockets import Application, refuse


class _Refused(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status = status
        self.detail = detail


def limit_bodies(application: Application) -> Application:
    async def limited(scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        is_upload = headers.get(b"content-type", b"").lower().startswith(b"multipart/")
        received = 0

        async def counted() -> dict[str, Any]:
            nonlocal received
            message = await receive()
            received += (size := len(message.get("body", b"")))
            _check(received, size, is_upload)
            return message

        try:
            declared = int(headers.get(b"content-length", 0))
            _check(declared, declared, is_upload)
            await application(scope, counted, send)
        except _Refused as refusal:
            await refuse(send, refusal.status, refusal.detail)

    return limited


def _check(total: int, to_come: int, is_upload: bool) -> None:
    if not is_upload:
        if total > (most := settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
            raise _Refused(413, f"The request is over the limit of {most >> 20:,} MB. Send it in smaller parts.")
    elif total > (most := settings.THUDS_MAX_UPLOAD):
        raise _Refused(
            413, f"The upload is over the limit of {most >> 20:,} MB. Compress it, or raise THUDS_MAX_UPLOAD_MB."
        )
    # An upload is on the disk twice for a moment: as the request's body, and as the file.
    elif to_come and shutil.disk_usage(settings.THUDS_HOME).free - to_come - total < settings.THUDS_MIN_FREE:
        raise _Refused(507, "The server's disk has no room for this upload. Delete a dataset or free some space.")

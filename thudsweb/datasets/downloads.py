"""Sending a dataset's files."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from thudsweb.datasets.models import Dataset

CHUNK = 1 << 20


def left_out_lines(dataset: Dataset) -> StreamingHttpResponse:
    if dataset.current is None or not dataset.current.left_out.exists():
        raise Http404
    path, name = dataset.current.left_out, slugify(dataset.name.replace(".", " ")) or "dataset"
    headers = {
        "Content-Length": str(path.stat().st_size),
        "Content-Disposition": content_disposition_header(True, f"{name}-left-out.csv") or "",
    }
    return StreamingHttpResponse(_chunks(path), content_type="text/csv; charset=utf-8", headers=headers)


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a `FileResponse` into memory whole."""
    with path.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, CHUNK):
            yield chunk

"""Taking the files and the reading options out of a multipart request."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError

from miner.errors import InputError
from miner.readers import LIST_ROLES, OptionError, ReadOptions
from thudsweb.datasets.scratch import scratch_folder

FLAGS = ("header", "skip_unreadable", "review")
_TRUTHS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


class Received(NamedTuple):
    path: Path
    name: str
    is_lookup: bool


class DeliveredFiles(NamedTuple):
    """With `review`, the import waits until the user has seen the mapping."""

    files: list[Received]
    options: dict[str, Any]
    title: str = ""
    review: bool = False

    @property
    def sales(self) -> list[Received]:
        return [file for file in self.files if not file.is_lookup]


@contextmanager
def receive(request: HttpRequest) -> Iterator[DeliveredFiles]:
    """The files are gone when the block ends, unless they have been moved."""
    with scratch_folder() as folder:
        handler = _Handler(folder)
        request.upload_handlers = [handler]
        fields = _fields(request)
        if not handler.files:
            raise InputError("No file was sent. Send a multipart form with the file in the field `file`.")
        title, review = fields.pop("title", ""), fields.pop("review", False)
        yield DeliveredFiles(handler.files, ReadOptions.from_dict(fields).to_dict(), title, review)


def _fields(request: HttpRequest) -> dict[str, Any]:
    try:
        sent = request.POST
    except TooManyFilesSent:
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        raise InputError(f"One upload takes up to {most:,} files. Put them in a zip.") from None
    except (MultiPartParserError, SuspiciousOperation):
        raise InputError("The request is not a readable multipart form.") from None
    fields: dict[str, Any] = {}
    for option, values in sent.lists():
        if option in ("file", "lookup"):
            raise OptionError(option, f"must be a file, not text; with curl, write -F {option}=@PATH")
        if option in LIST_ROLES:
            fields[option] = values
        elif option in FLAGS:
            if values[-1].lower() not in _TRUTHS:
                raise OptionError(option, "must be true or false")
            fields[option] = _TRUTHS[values[-1].lower()]
        else:
            fields[option] = values[-1]
    return fields


class _Handler(FileUploadHandler):
    """Django's own handler keeps every file open, and a year of daily exports is more than a process may hold."""

    chunk_size = 1 << 20

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.files: list[Received] = []

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        if field_name not in ("file", "lookup"):
            raise InputError(f"Send files in the field `file` or `lookup`, not in {field_name!r}.")
        descriptor, path = tempfile.mkstemp(dir=self.folder)
        self.file = os.fdopen(descriptor, "wb")
        self.arriving = Received(Path(path), file_name[-255:], field_name == "lookup")

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.close()
        self.files.append(self.arriving)
        return UploadedFile(self.file, "upload", size=file_size)

    def upload_interrupted(self) -> None:
        if hasattr(self, "file") and not self.file.closed:
            self.file.close()
            raise InputError(f"{self.arriving.name} did not arrive whole. Send it again.")

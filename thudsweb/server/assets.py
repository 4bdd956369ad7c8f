"""Static files, served from where they are installed, so that there is no collectstatic step."""

from collections.abc import Iterator
from importlib.resources import files
from io import BytesIO
from typing import Any

from django.contrib.staticfiles.finders import BaseFinder
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware

_BUNDLE = "plotly.min.js"


class PlotlyFinder(BaseFinder):
    """Finds the one script in Plotly's Python package as plotly/plotly.min.js."""

    def __init__(self) -> None:
        storage: Any = FileSystemStorage(str(files("plotly") / "package_data"))
        storage.prefix = "plotly"
        self.storage = storage

    def find(self, path: str, find_all: bool = False, **_: Any) -> Any:
        found = [self.storage.path(_BUNDLE)] if path == f"plotly/{_BUNDLE}" else []
        return found if find_all or not found else found[0]

    def list(self, ignore_patterns: Any) -> Iterator[tuple[str, FileSystemStorage]]:
        yield _BUNDLE, self.storage


class AssetMiddleware(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        # Under ASGI, Django would read WhiteNoise's file 4 KB at a time and warn about every one that it sends.
        answer = static_file.get_response(request.method, request.META)
        with answer.file or BytesIO() as file:
            return HttpResponse(file.read(), status=answer.status, headers=dict(answer.headers))

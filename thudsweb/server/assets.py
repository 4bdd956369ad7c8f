"""Static files, served from where they are installed, so that there is no collectstatic step."""

from io import BytesIO
from typing import Any

from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware


class AssetMiddleware(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        # Under ASGI, Django would read WhiteNoise's file 4 KB at a time and warn about every one that it sends.
        answer = static_file.get_response(request.method, request.META)
        with answer.file or BytesIO() as file:
            return HttpResponse(file.read(), status=answer.status, headers=dict(answer.headers))

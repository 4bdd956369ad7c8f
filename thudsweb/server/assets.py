"""Static files, served from where they are installed, so that there is no collectstatic step."""

from io import BytesIO
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe
from whitenoise.middleware import WhiteNoiseMiddleware

# Chromium then compiles the whole script on another thread as it arrives, and not piecemeal on the page's own.
COMPILE_HINT = b"//# allFunctionsCalledOnLoad\n"


class AssetMiddleware(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        # Under ASGI, Django would read WhiteNoise's file 4 KB at a time and warn about every one that it sends.
        answer = static_file.get_response(request.method, request.META)
        with answer.file or BytesIO() as file:
            return HttpResponse(file.read(), status=answer.status, headers=dict(answer.headers))


@login_not_required
@require_safe
@cache_control(public=True, max_age=settings.WHITENOISE_MAX_AGE)
def plotly(request: HttpRequest) -> HttpResponse:
    script = (settings.PLOTLY_FOLDER / "plotly-basic.min.js").read_bytes()
    return HttpResponse(COMPILE_HINT + script, content_type="text/javascript; charset=utf-8")

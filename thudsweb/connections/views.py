"""The page that lists a user's connections and channels, where the local user can also change them."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from miner.errors import InputError
from thudsweb.access.auth import user_of
from thudsweb.access.middleware import caller
from thudsweb.connections import addresses, services


@never_cache
@sensitive_post_parameters("address")
@require_http_methods(["GET", "POST"])
def index(request: HttpRequest) -> HttpResponse:
    user, may_change = user_of(request), caller(request).is_local()
    if request.method == "POST":
        if not may_change:
            raise PermissionDenied
        try:
            messages.success(request, _change(request))
        except InputError as error:
            messages.error(request, str(error))
        return redirect("connections:index")
    context = {
        "connections": services.connections_for(user),
        "channels": services.channels_for(user),
        "may_change": may_change,
        "examples": addresses.EXAMPLES,
    }
    return render(request, "connections/index.html", context)


def _change(request: HttpRequest) -> str:
    action, name, address = (request.POST.get(field, "").strip() for field in ("action", "name", "address"))
    if action == "remove":
        services.saved(name).delete()
        return f"{name} is removed."
    if action == "change":
        services.change(services.saved(name), address)
        return f"{name} has its new address."
    services.add(name, address, action == "add-channel", [user_of(request).username])
    return f"{name} is added."

"""Signing in, changing a password, and the API tokens page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from thudsweb.access import throttle
from thudsweb.access.auth import user_of
from thudsweb.access.middleware import caller
from thudsweb.access.models import Token
from thudsweb.server.environment import thuds_command

NEW_TOKEN_COOKIE = "new-token"


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match an account.",
        "throttled": f"Too many failed attempts. Try again in {throttle.PERIOD.seconds // 60} minutes.",
    }

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        attempt = self.cleaned_data["username"], caller(self.request).address
        if not throttle.admit(*attempt):
            raise forms.ValidationError(self.error_messages["throttled"], "throttled")
        cleaned = super().clean()
        throttle.forgive(*attempt)
        return cleaned


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "access/sign_in.html"
    next_page = "/"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        accounts = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
        return super().get_context_data(no_accounts=not accounts.exists(), thuds=thuds_command(), **kwargs)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code = 429
            response["Retry-After"] = throttle.PERIOD.seconds
        return response


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    template_name = "access/password.html"
    success_url = "/"
    success_message = "Your password is changed, and your other browsers are signed out."


class TokenForm(forms.Form):
    name = forms.CharField(label="What will use it", max_length=80)


@never_cache
@require_http_methods(["GET", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    owner = _in_person(request)
    form = TokenForm(request.POST or None)
    cookie: dict[str, Any] = {"key": NEW_TOKEN_COOKIE, "path": request.path, "samesite": "Strict"}
    if form.is_valid():
        # A redirect, so that reloading makes no second token. The session would put the secret in the database.
        secret = Token.issue(owner, form.cleaned_data["name"])
        onward = redirect("access:tokens")
        onward.set_signed_cookie(value=secret, salt=str(owner.pk), httponly=True, secure=request.is_secure(), **cookie)
        return onward
    made = request.get_signed_cookie(NEW_TOKEN_COOKIE, None, salt=str(owner.pk), max_age=60)
    context = {"form": form, "secret": made, "tokens": Token.objects.filter(owner=owner)}
    response = render(request, "access/tokens.html", context)
    response.delete_cookie(**cookie)
    return response


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=token_id, owner=_in_person(request))
    token.delete()
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("access:tokens")


def _in_person(request: HttpRequest) -> User:
    """A leaked token must not be able to make another that outlives its revocation."""
    user = user_of(request)
    if request.session.get(SESSION_KEY) != str(user.pk) and not caller(request).is_local():
        raise PermissionDenied
    return user

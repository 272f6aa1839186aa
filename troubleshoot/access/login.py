"""Signing in with a password, throttled."""

import math
from typing import Any

from django.conf import settings
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from troubleshoot.access import throttle
from troubleshoot.access.models import User, fold
from troubleshoot.http.text import storable

WINDOW_SECONDS = 300


def _account_key(typed: str) -> str:
    """Every spelling of a name is one key, except one that is another account's exact name."""
    name = User.normalize_username(storable(typed).strip())
    namesake = User.objects.filter(username=name, folded_name="").first()
    return f"user {namesake.pk}" if namesake else f"name {fold(name)}"


def _budgets(request: HttpRequest) -> dict[str, int]:
    """Failures allowed in a window. A guesser at one address does not lock its target out."""
    name = _account_key(request.POST.get("username", ""))
    address = throttle.client_address(request)
    return {f"login {address} {name}": 5, f"login from {address}": 100, f"login as {name}": 30}


class Login(LoginView):
    template_name = "access/login.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not settings.PUBLIC_URL:
            return redirect("/")
        return super().dispatch(request, *args, **kwargs)

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(oidc=bool(settings.OIDC_ISSUER), **context)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Counted before the password is checked, so that guesses in parallel count too.
        for key, limit in _budgets(request).items():
            if wait := throttle.hit(key, limit, WINDOW_SECONDS):
                context = self.get_context_data(form=None, minutes=math.ceil(wait / 60))
                response = self.render_to_response(context, status=429)
                response["Retry-After"] = str(wait)
                return response
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        for key in _budgets(self.request):
            throttle.take_back(key)
        return super().form_valid(form)

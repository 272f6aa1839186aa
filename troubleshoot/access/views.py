"""The pages for tokens and users."""

import secrets

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from troubleshoot.access import accounts, requires, tokens
from troubleshoot.access.callers import Caller, caller_of
from troubleshoot.access.models import Admission, Role, Token, User
from troubleshoot.http.text import storable

_SCOPE_MEANINGS = {
    "read": "Fetch analyses, logs, runbooks and metrics",
    "analyse": "Submit logs, run checks and give feedback",
    "write": "Create and edit entries, and delete any analysis",
}
_GET_OR_POST = require_http_methods(["GET", "HEAD", "POST"])


def _visible_tokens(caller: Caller) -> QuerySet[Token]:
    every = Token.objects.select_related("user")
    return every if caller.can_admin else every.filter(user=caller.user)


@requires("read")
@never_cache
@_GET_OR_POST
def token_list(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    secret = error = ""
    if request.method == "POST":
        days = request.POST.get("days", "")
        try:
            _, secret = tokens.create(
                request.POST.get("name", ""),
                request.POST.getlist("scopes"),
                int(days) if days.isdecimal() and len(days) < 9 else 0,
                caller.user,
                form_id=request.POST.get("form_id", ""),
            )
        except tokens.RepeatError as repeat:
            messages.info(request, str(repeat))
            return redirect("tokens")
        except tokens.TokenError as refused:
            error = str(refused)
    context = {
        "tokens_held": _visible_tokens(caller),
        "scopes": {scope: _SCOPE_MEANINGS[scope] for scope in tokens.grantable(caller.user)},
        "chosen": request.POST.getlist("scopes") if error else ["read", "analyse"],
        "name": request.POST.get("name", "") if error else "",
        "days": request.POST.get("days", tokens.DEFAULT_DAYS),
        "max_days": tokens.MAX_DAYS,
        "form_id": secrets.token_hex(16),
        "secret": secret,
        "error": error,
    }
    return render(request, "access/tokens.html", context, status=400 if error else 200)


@requires("read")
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_visible_tokens(caller_of(request)), pk=pk)
    tokens.revoke(token)
    messages.success(request, f"The token {token.name} is revoked.")
    return redirect("tokens")


@requires("admin")
@_GET_OR_POST
def user_list(request: HttpRequest) -> HttpResponse:
    error = ""
    if request.method == "POST":
        name, role, password = (
            storable(request.POST.get(field, "")) for field in ("name", "role", "password")
        )
        try:
            messages.success(request, f"{accounts.add(name, role, password)} can now sign in.")
            return redirect("users")
        except accounts.AccountError as refused:
            error = str(refused)
    context = {
        "waiting": User.objects.filter(admission=Admission.WAITING).order_by("-date_joined"),
        "users": User.objects.exclude(admission=Admission.WAITING),
        "roles": Role.values,
        "error": error,
    }
    return render(request, "access/users.html", context, status=400 if error else 200)


@requires("admin")
@require_POST
def change_user(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    role = request.POST.get("role", "")
    try:
        if role == "disabled":
            accounts.change(user, active=False)
        else:
            accounts.change(user, role=role, active=True)
        messages.success(request, f"{user} is now set to {role}.")
    except accounts.AccountError as refused:
        messages.error(request, str(refused))
    return redirect("users")

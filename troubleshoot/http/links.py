"""Links that lead back to this site from elsewhere."""

from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest, path: str) -> str:
    return (settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path

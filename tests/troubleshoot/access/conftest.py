import pytest
import requests
from django.test import Client

from tests.support.identity import CLIENT_ID, CLIENT_SECRET, Provider


@pytest.fixture(scope="module")
def running_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    return running_provider


@pytest.fixture
def sign_on(provider, settings, login_on):
    """`sign_on()` follows the single sign-on button in a new browser, and returns the last page."""
    settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
    settings.OIDC_USE_PKCE, settings.OIDC_TIMEOUT = True, 60
    backend = "troubleshoot.access.oidc.Backend"
    settings.AUTHENTICATION_BACKENDS = [*settings.AUTHENTICATION_BACKENDS, backend]

    def follow(**person):
        provider.person |= person
        settings.OIDC_ISSUER = provider.issuer
        browser = Client()
        address = browser.get("/login/oidc?next=/tokens")["Location"]
        if address.startswith(provider.issuer):
            address = requests.get(address, allow_redirects=False).headers["Location"]
        return browser.get(address, follow=True)

    return follow

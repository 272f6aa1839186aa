"""An OpenID Connect provider on loopback, which answers as Okta, Entra or Google is documented to.

It signs real tokens. It refuses an unknown client, scope or redirect address, a used code, a wrong
PKCE proof, credentials that are not form-encoded, and two ways of authenticating at once.
"""

import base64
import hashlib
import json
import secrets
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID = "firstfault"
CLIENT_SECRET = "k8Q~a+b/c%41: d=é"
TENANT = "11111111-2222-3333-4444-555555555555"
BASIC, POST = "client_secret_basic", "client_secret_post"
_SCOPE_OF = {"email": "email", "email_verified": "email", "xms_edov": "email", "groups": "groups"}


@dataclass(frozen=True)
class Kind:
    """The issuer's path, what discovery offers, and where each of a person's claims appears."""

    path: str
    methods: tuple
    scopes: str
    in_token: str
    in_userinfo: str


KINDS = {
    "okta": Kind("", (BASIC, POST), "openid email groups", "email", "email email_verified groups"),
    "entra": Kind(
        f"/{TENANT}/v2.0",
        (POST, "private_key_jwt"),
        "openid email",
        "email tid idp acct xms_edov groups roles _claim_names",
        "email",
    ),
    "entra common": Kind("/common/v2.0", (POST,), "openid email", "", ""),
    "google": Kind(
        "/google", (POST, BASIC), "openid email", "email email_verified hd", "email email_verified"
    ),
    "minimal": Kind("/minimal", (), "openid email", "email email_verified", ""),
    "keys only": Kind("/keys", ("private_key_jwt",), "openid email", "", ""),
}


def new_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.key = new_key()
        self.grants = {}
        self.access = {}
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def reset(self, kind="okta"):
        self.kind = KINDS[kind]
        self.issuer = f"http://127.0.0.1:{self.server_port}{self.kind.path}"
        self.person = {"sub": "1", "email": "oncall@team.example", "email_verified": True}
        self.person["tid"] = TENANT
        self.claims = {}
        self.signing_key = self.key
        self.clock_ahead = 0
        self.refusal = None
        self.down = False

    @property
    def environment(self):
        return {
            "FIRSTFAULT_OIDC_ISSUER": self.issuer,
            "FIRSTFAULT_OIDC_CLIENT_ID": CLIENT_ID,
            "FIRSTFAULT_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }

    def released(self, names, scope):
        """The person's claims, without those that need a scope which was not asked for."""
        withheld = set(self.kind.scopes.split()) - set(scope.split())
        return {
            name: self.person[name]
            for name in ("sub", *names.split())
            if name in self.person and _SCOPE_OF.get(name) not in withheld
        }


class _RefusalError(Exception):
    def __init__(self, error, description, status=400):
        self.document = {"error": error, "error_description": description}
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, document, status=200, **headers):
        self.send_response(503 if self.server.down else status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def answer(self):
        endpoint = urlsplit(self.path).path.rpartition("/")[2].replace("-", "_")
        try:
            getattr(self, f"{self.command.lower()}_{endpoint}")(self.server)
        except _RefusalError as refusal:
            self.reply(refusal.document, refusal.status)

    do_GET = do_POST = answer

    def get_openid_configuration(self, provider):
        names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
        document = {name: f"{provider.issuer}/{name}" for name in names}
        document["issuer"] = provider.issuer.replace("/common/", "/{tenantid}/")
        document["scopes_supported"] = provider.kind.scopes.split()
        if provider.kind.methods:
            document["token_endpoint_auth_methods_supported"] = provider.kind.methods
        self.reply(document)

    def get_jwks_uri(self, provider):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
        self.reply({"keys": [key | {"kid": "1", "use": "sig"}]})

    def get_userinfo_endpoint(self, provider):
        scope = provider.access.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        if scope is None:
            raise _RefusalError("invalid_token", "The access token is not known.", 401)
        self.reply(provider.released(provider.kind.in_userinfo, scope))

    def get_authorization_endpoint(self, provider):
        asked = dict(parse_qsl(urlsplit(self.path).query))
        redirect = urlsplit(asked["redirect_uri"])
        if (asked["client_id"], redirect.path) != (CLIENT_ID, "/login/oidc/callback"):
            raise _RefusalError("invalid_request", "The client or its address is not registered.")
        if not {"openid"} <= set(asked["scope"].split()) <= set(provider.kind.scopes.split()):
            outcome = {"error": "invalid_scope"}
        elif (asked["response_type"], asked["code_challenge_method"]) != ("code", "S256"):
            outcome = {"error": "invalid_request"}
        elif provider.refusal:
            outcome = provider.refusal
        else:
            outcome = {"code": secrets.token_hex()}
            provider.grants[outcome["code"]] = asked
        back = urlencode(outcome | {"state": asked["state"]})
        self.reply({}, 302, Location=f"{asked['redirect_uri']}?{back}")

    def check_client(self, form, methods):
        header = self.headers.get("Authorization")
        if header and form.keys() & {"client_id", "client_secret"}:
            raise _RefusalError(
                "invalid_request", "Cannot supply multiple client credentials.", 401
            )
        if header:
            halves = base64.b64decode(header.removeprefix("Basic ")).decode("latin-1").split(":", 1)
            method, client = BASIC, [unquote_plus(half) for half in halves]
        else:
            method, client = POST, [form.get("client_id"), form.get("client_secret")]
        if method not in methods or client != [CLIENT_ID, CLIENT_SECRET]:
            # It quotes what it was sent, to show that the client does not log it.
            raise _RefusalError("invalid_client", f"Not accepted: {header} {client} {form}", 401)

    def post_token_endpoint(self, provider):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.headers["Content-Type"] != "application/x-www-form-urlencoded":
            raise _RefusalError("invalid_request", "The body is not a form.")
        self.check_client(form, provider.kind.methods or [BASIC])
        asked = provider.grants.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        sent = (form["grant_type"], form["redirect_uri"], proof.decode().rstrip("="))
        if sent != ("authorization_code", asked.get("redirect_uri"), asked.get("code_challenge")):
            raise _RefusalError("invalid_grant", "The code, its address or its proof is wrong.")
        now = int(time.time()) + provider.clock_ahead
        claims = {"iss": provider.issuer, "aud": CLIENT_ID, "nonce": asked["nonce"]}
        claims |= {"iat": now, "nbf": now, "exp": now + 3600}
        claims |= provider.released(provider.kind.in_token, asked["scope"]) | provider.claims
        claims = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(claims, provider.signing_key, "RS256", {"kid": "1"})
        access = secrets.token_hex()
        provider.access[access] = asked["scope"]
        self.reply({"id_token": token, "access_token": access, "token_type": "Bearer"})

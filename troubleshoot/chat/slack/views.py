"""/chat/slack: commands, events and interactions all come to this one address."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from slack_bolt import BoltRequest
from slack_sdk.signature import SignatureVerifier

from troubleshoot.access import public
from troubleshoot.chat.slack.listeners import bolt_app
from troubleshoot.http.links import absolute
from troubleshoot.http.refusals import problem


@public
@csrf_exempt
def slack(request: HttpRequest) -> HttpResponse:
    secret = settings.SLACK.signing_secret
    if not secret:
        return problem(404, "Slack is not set up: FIRSTFAULT_SLACK_SIGNING_SECRET is not set.")
    if request.method != "POST":
        return HttpResponse(status=405, headers={"Allow": "POST"})
    # Bolt would parse the body first, and let an unsigned ssl_check through.
    if not _is_signed(request, secret):
        return problem(401, "The signature is wrong, or its timestamp is over 300 s off.")
    try:
        parsed = BoltRequest(
            body=request.body.decode(),
            headers=dict(request.headers),
            context={"site": absolute(request, "")},
        )
    except (ValueError, TypeError, AttributeError, KeyError):
        return problem(400, "The body is not a Slack payload.")
    answer = bolt_app().dispatch(parsed)
    content_type = answer.first_headers()["content-type"]
    return HttpResponse(answer.body, content_type=content_type, status=answer.status)


def _is_signed(request: HttpRequest, secret: str) -> bool:
    body = request.body
    try:
        return SignatureVerifier(secret).is_valid_request(body, dict(request.headers))
    except (ValueError, TypeError, OverflowError):  # The verifier trips on some malformed headers.
        return False

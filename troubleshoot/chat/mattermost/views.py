"""/chat/mattermost: a form is a slash command, and JSON is the press of a button."""

from django.conf import settings
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt

from troubleshoot.access import public
from troubleshoot.chat import questions
from troubleshoot.chat.mattermost.delivery import payload, signer
from troubleshoot.http.links import absolute
from troubleshoot.http.refusals import problem
from troubleshoot.http.uploads import parse_json
from troubleshoot.messages.parts import Ballot


@public
@csrf_exempt
def mattermost(request: HttpRequest) -> HttpResponse:
    if not settings.MATTERMOST.enabled:
        return problem(404, "Mattermost is not set up: FIRSTFAULT_MATTERMOST_TOKEN is not set.")
    if request.method != "POST":
        return HttpResponse(status=405, headers={"Allow": "POST"})
    return _press(request) if request.content_type == "application/json" else _command(request)


def _command(request: HttpRequest) -> HttpResponse:
    form = request.POST
    given = form.get("token", "")
    if not any(constant_time_compare(given, token) for token in settings.MATTERMOST.tokens):
        return problem(403, "The token is not one in FIRSTFAULT_MATTERMOST_TOKEN.")
    response_url = form.get("response_url", "")
    question = questions.Question(
        platform="mattermost",
        event_id=form.get("trigger_id", "") + response_url,
        user=form.get("user_name") or form.get("user_id", ""),
        site=absolute(request, ""),
        address={"response_url": response_url},
        text=form.get("text", ""),
    )
    command = form.get("command", "/firstfault")
    message = questions.run_command(question, command, settings.MATTERMOST.hosts)
    return JsonResponse(payload(message, question.site))


def _press(request: HttpRequest) -> HttpResponse:
    body = parse_json(request.body)
    try:
        analysis_id, signature, worked = signer().unsign_object(str(body["context"]["vote"]))
    except (BadSignature, KeyError, TypeError):
        return problem(403, "This is not a button that Firstfault posted.")
    user = str(body.get("user_name") or body.get("user_id", ""))
    author = questions.author_name("mattermost", user)
    outcome = questions.vote(Ballot(analysis_id, signature), worked, author)
    return JsonResponse({"ephemeral_text": outcome, "skip_slack_parsing": True})

"""The Socket Mode child: it dials out to Slack. Its argument is the start of each link."""

import logging
import signal
import sys
import time
from itertools import count
from threading import Event

from django.conf import settings
from django.db import close_old_connections
from slack_bolt import BoltRequest
from slack_bolt.adapter.socket_mode.builtin import SocketModeHandler
from slack_bolt.adapter.socket_mode.internals import send_response
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from troubleshoot.server.startup import set_up
from troubleshoot.server.supervisor import follow_supervisor, report_ready

logger = logging.getLogger("troubleshoot.slack")

_LONGEST_BACKOFF = 60


class Handler(SocketModeHandler):
    site = ""

    def handle(self, client: BaseSocketModeClient, req: SocketModeRequest) -> None:
        """An envelope that fails is not acknowledged, so Slack sends it again."""
        started = time.time()
        request = BoltRequest(mode="socket_mode", body=req.payload, context={"site": self.site})
        try:
            send_response(client, req, self.app.dispatch(request), started)
        finally:
            close_old_connections()


def listen(site: str) -> None:
    from troubleshoot.chat.slack.delivery import explained
    from troubleshoot.chat.slack.listeners import bolt_app

    sdk_logger = logging.getLogger("slack_sdk.socket_mode")
    handler = Handler(bolt_app(), settings.SLACK.app_token, sdk_logger)
    handler.site = site
    report_ready()  # Before connecting: Slack's outage must not keep the dashboard down.
    for attempt in count(1):
        try:
            handler.client.connect()  # From here on the SDK reconnects by itself.
            break
        except Exception as error:
            wait = min(2**attempt, _LONGEST_BACKOFF)
            reason = explained(error)
            logger.error("FIRSTFAULT_SLACK_APP_TOKEN: %s; trying again in %s s", reason, wait)
            time.sleep(wait)
    if handler.client.is_connected():
        logger.info("Connected to Slack in Socket Mode")
    Event().wait()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the supervisor's.
    follow_supervisor(signal.SIGKILL)
    set_up()
    listen(sys.argv[1])

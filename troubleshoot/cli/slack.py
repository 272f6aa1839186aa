"""Hold the connection to Slack in Socket Mode, beside `web` and `worker`. `serve` does it too."""

import argparse

from troubleshoot.cli.site import CommandError, add_data_dir, with_site


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)


def run(args: argparse.Namespace) -> int:
    return with_site(_launch, args)


def _launch() -> int:
    from django.conf import settings

    from troubleshoot.server import children, startup, supervisor

    if not settings.SLACK.app_token:
        raise CommandError("Socket Mode needs FIRSTFAULT_SLACK_APP_TOKEN")
    if not settings.PUBLIC_URL:
        raise CommandError("replies link to the dashboard: set FIRSTFAULT_URL, or use `serve`")
    startup.prepare_database()
    startup.close_database()
    greeting = "Firstfault is connecting to Slack"
    return supervisor.supervise([children.slack()], lambda: print(greeting, flush=True))

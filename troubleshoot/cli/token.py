"""Create, list and revoke API tokens."""

import argparse
import sys

from troubleshoot.cli.site import CommandError, add_data_dir, with_site


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    create = actions.add_parser("create", help="print a new token, once")
    create.add_argument("name", help="what it is for")
    create.add_argument(
        "--scope", action="append", help="read, analyse or write; repeatable (read,analyse)"
    )
    create.add_argument("--days", type=int, default=90, help="until it expires (90)")
    create.add_argument("--user", help="act as this user, and never beyond their role")
    listing = actions.add_parser("list", help="list the tokens")
    revoke = actions.add_parser("revoke", help="stop a token from working")
    revoke.add_argument("id", type=int, help="as `list` shows it")
    for each, action in ((create, _create), (listing, _list), (revoke, _revoke)):
        each.set_defaults(action=action)
        add_data_dir(each)


def run(args: argparse.Namespace) -> int:
    def act() -> int:
        from troubleshoot.server.startup import prepare_database

        prepare_database(sync=False)
        args.action(args)
        return 0

    return with_site(act, args)


def _create(args: argparse.Namespace) -> None:
    from troubleshoot.access import tokens
    from troubleshoot.cli.user import named

    scopes = ",".join(args.scope or ["read,analyse"]).split(",")
    owner = named(args.user) if args.user else None
    try:
        token, secret = tokens.create(args.name, scopes, args.days, owner)
    except tokens.TokenError as error:
        raise CommandError(error) from None
    print(secret)
    print(
        f"Token {token.pk} expires on {token.expires:%F}. It is not shown again.", file=sys.stderr
    )


def _list(args: argparse.Namespace) -> None:
    from troubleshoot.models import Token

    for token in Token.objects.select_related("user"):
        scopes = ",".join(token.scopes)
        columns = (token.pk, token.state, f"{token.expires:%F}", scopes, token.user or "-", token)
        print(*columns, sep="\t")


def _revoke(args: argparse.Namespace) -> None:
    from troubleshoot.access import tokens
    from troubleshoot.models import Token

    token = Token.objects.filter(pk=args.id).first()
    if token is None:
        raise CommandError(f"there is no token {args.id}; see `firstfault token list`")
    tokens.revoke(token)
    print(f"Revoked {token}.")

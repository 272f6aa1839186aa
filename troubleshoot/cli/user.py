"""Add, approve, change and list users. A password is asked for, or read from standard input."""

import argparse
import getpass
import sys
from typing import TYPE_CHECKING

from troubleshoot.access import ROLE_SCOPES
from troubleshoot.cli.site import CommandError, add_data_dir, with_site

if TYPE_CHECKING:
    from troubleshoot.models import User


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    add = actions.add_parser("add", help="add a user with a password")
    add.add_argument("name")
    add.add_argument("--role", choices=list(ROLE_SCOPES), default="viewer")
    approve = actions.add_parser("approve", help="let in someone who waits after single sign-on")
    approve.add_argument("name")
    approve.add_argument("--role", choices=list(ROLE_SCOPES), help="(FIRSTFAULT_OIDC_ROLE)")
    change = actions.add_parser("change", help="change a role or a password, or disable a user")
    change.add_argument("name")
    change.add_argument("--role", choices=list(ROLE_SCOPES))
    change.add_argument("--password", action="store_true", help="set a new password")
    change.add_argument("--active", action=argparse.BooleanOptionalAction)
    listing = actions.add_parser("list", help="list the users")
    for each, action in ((add, _add), (approve, _approve), (change, _change), (listing, _list)):
        each.set_defaults(action=action)
        add_data_dir(each)


def run(args: argparse.Namespace) -> int:
    def act() -> int:
        from troubleshoot.access.accounts import AccountError
        from troubleshoot.server.startup import prepare_database

        prepare_database(sync=False)
        try:
            args.action(args)
        except AccountError as error:
            raise CommandError(error) from None
        return 0

    return with_site(act, args)


def named(name: str) -> "User":
    from troubleshoot.models import User

    user = User.objects.filter(username=name).first()
    if user is None:
        raise CommandError(f"there is no user {name}; see `firstfault user list`")
    return user


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass()
    if password != getpass.getpass("Again: "):
        raise CommandError("the two passwords differ")
    return password


def _print(user: "User") -> None:
    doubt = ["address not confirmed"] if user.is_waiting and not user.email else []
    print(user, user.role, user.state, *doubt, sep="\t")


def _add(args: argparse.Namespace) -> None:
    from troubleshoot.access import accounts

    _print(accounts.add(args.name, args.role, _password()))


def _approve(args: argparse.Namespace) -> None:
    from troubleshoot.access import accounts

    user = named(args.name)
    if not user.is_waiting:
        raise CommandError(f"{user} is {user.state}, not waiting; use `firstfault user change`")
    accounts.change(user, role=args.role, active=True)
    _print(user)


def _change(args: argparse.Namespace) -> None:
    from troubleshoot.access import accounts

    user = named(args.name)
    password = _password() if args.password else None
    accounts.change(user, role=args.role, active=args.active, password=password)
    _print(user)


def _list(args: argparse.Namespace) -> None:
    from troubleshoot.models import User

    for user in User.objects.all():
        _print(user)

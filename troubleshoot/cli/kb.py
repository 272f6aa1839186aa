"""Check, export and import entries."""

import argparse
import os
from pathlib import Path

from troubleshoot.cli import lint
from troubleshoot.cli.site import CommandError, add_data_dir, with_site


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    lint.configure(actions.add_parser("lint", help="check entry files"))
    export = actions.add_parser("export", help="write the team's entries to a folder")
    export.add_argument("--all", action="store_true", help="the bundled entries too")
    load = actions.add_parser("import", help="save a folder's entries as new revisions")
    load.add_argument(
        "--author", default=os.environ.get("USER") or "import", help="who the revisions are by"
    )
    export.add_argument(
        "--force", action="store_true", help="overwrite edits in the folder that were not imported"
    )
    load.add_argument(
        "--force", action="store_true", help="overwrite newer changes that were made on the site"
    )
    for action in (export, load):
        action.add_argument("folder", type=Path, metavar="DIR")
        add_data_dir(action)


def run(args: argparse.Namespace) -> int:
    if args.action == "lint":
        return lint.run(args)
    return with_site(lambda: _transfer(args), args)


def _transfer(args: argparse.Namespace) -> int:
    from knowledgebase.editing import ConflictError
    from troubleshoot.server.startup import prepare_database
    from troubleshoot.triage.transfer import export_entries, import_entries

    prepare_database()
    try:
        if args.action == "export":
            count = export_entries(args.folder, args.all, args.force)
            print(f"Entries written to {args.folder}: {count}")
        else:
            changed = import_entries(args.folder, args.author, args.force)
            print("\n".join((*changed, f"Entries changed: {len(changed)}")))
    except OSError as error:
        raise CommandError(f"{error.filename}: {error.strerror}") from None
    except ConflictError as error:
        raise CommandError(f"nothing was imported. {error} Try again.") from None
    return 0

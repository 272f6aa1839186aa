"""Django's SQLite backend, able to start on a full disk."""

import sqlite3
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from troubleshoot.site.sqlite import repair, space


class DatabaseWrapper(base.DatabaseWrapper):
    @property
    def file(self) -> Path | None:
        """None for a database in memory. SQLite keeps its WAL beside the target of a link."""
        return None if self.is_in_memory_db() else Path(self.settings_dict["NAME"]).resolve()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        try:
            return super().get_new_connection(conn_params)
        except sqlite3.Error as error:
            # The first process to open a database makes a 32 KiB index of its WAL.
            if not (self.file and space.is_full(error)):
                raise
            space.release_reserve(self.file)
        return super().get_new_connection(conn_params)

    def prepare_database(self) -> None:
        """Django calls this before it migrates, which every server does as it starts."""
        if file := self.file:
            self.close()
            with self.wrap_database_errors:
                repair.repair(file)

"""Firstfault behind a real PgBouncer in transaction mode, and the lock that start-ups share."""

import fcntl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from tests.support.programs import eventually, pgbouncer
from tests.support.samples import UNKNOWN
from tests.support.server import Server

WAITING = "Waiting for another process to prepare the database"
LOCKS = """
    SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE locktype = 'advisory' AND datname = current_database()
"""
MIGRATION = """
from django.db import migrations
class Migration(migrations.Migration):
    dependencies = {}
    operations = [migrations.RunSQL({!r})]
"""


@pytest.fixture(scope="module")
def pooled_database(postgres):
    """Makes databases whose transactions go to several sessions in turn, in a far time zone."""
    with pgbouncer(postgres, server_round_robin=1) as port:

        def new():
            direct = postgres.new_database()
            with psycopg.connect(direct) as connection:
                connection.execute(
                    f"ALTER DATABASE {connection.info.dbname} SET timezone = 'Asia/Tokyo'"
                )
            url = direct.replace(f":{postgres.port}/", f":{port}/")
            with ExitStack() as stack:
                for _ in range(5):
                    stack.enter_context(psycopg.connect(url)).execute("SELECT 1")
            return url

        yield new


@pytest.fixture(scope="module")
def site(tmp_path_factory, pooled_database):
    """A server that met an empty database at the same time as two other commands."""
    folder = tmp_path_factory.mktemp("pooled")
    site = Server(folder, DATABASE_URL=pooled_database(), FIRSTFAULT_WEB_PROCESSES=1)
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(site.run, "user", "list", timeout=120) for _ in range(2)]
        with site:
            for other in others:
                other.result()
            yield site


def test_starts_take_turns_and_leave_no_lock(site):
    assert site.sql(LOCKS) == [(0,)]
    applied = site.sql("SELECT app, name FROM django_migrations")
    assert len(applied) == len(set(applied)) > 0


def test_jobs_run_and_times_are_right(site):
    documents = [site.diagnose(UNKNOWN) for _ in range(7)]  # psycopg would prepare the sixth.
    assert {document["status"] for document in documents} == {"done"}
    age = datetime.now(UTC) - datetime.fromisoformat(documents[-1]["created"])
    assert abs(age) < timedelta(minutes=10)
    assert site.get(f"/analyses/{documents[-1]['id']}").ok
    assert site.get("/healthz").ok
    assert "ERROR" not in site.output


def test_backup_and_restore_need_only_one_session(site, postgres, tmp_path):
    analysis_id = site.diagnose(UNKNOWN)["id"]
    site.run("backup", tmp_path / "backup.gz")
    with pgbouncer(postgres, default_pool_size=1) as port:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")
        copy = Server(tmp_path, DATABASE_URL=url)
        copy.run("restore", "backup.gz", timeout=120)
        result = f"SELECT diagnosis FROM troubleshoot_result WHERE analysis_id = '{analysis_id}'"
        assert copy.sql(result) == site.sql(result) != []
        assert copy.sql(LOCKS) == [(0,)]


def test_a_migration_can_alter_a_table_that_the_one_before_filled(site, tmp_path):
    fill = (
        "CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree INITIALLY DEFERRED);"
        " INSERT INTO tree VALUES (1, 1)"
    )
    (tmp_path / "later").mkdir()
    (tmp_path / "later/__init__.py").touch()
    (tmp_path / "later/fill.py").write_text(MIGRATION.format([], fill))
    alter = MIGRATION.format([("humanize", "fill")], "ALTER TABLE tree ADD age int DEFAULT 7")
    (tmp_path / "later/alter.py").write_text(alter)
    upgrade = (
        "from django.conf import settings; settings.MIGRATION_MODULES = {'humanize': 'later'};"
        " from troubleshoot.server.startup import prepare_database; prepare_database(sync=False)"
    )
    site.run("manage", "shell", "--pythonpath", tmp_path, "--no-imports", "-c", upgrade)
    assert site.sql("SELECT * FROM tree") == [(1, 1, 7)]


def test_a_start_that_waits_says_so_and_a_killed_one_frees_the_lock(site, tmp_path):
    first, second = (
        Server(tmp_path / name, command="web", DATABASE_URL=site.env["DATABASE_URL"])
        for name in ("first", "second")
    )
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        stack.callback(first.kill)
        stack.callback(second.kill)
        with psycopg.connect(site.env["DATABASE_URL"]) as obstacle:
            obstacle.execute("LOCK django_migrations")
            pool.submit(first.start)
            eventually(lambda: site.sql(LOCKS) == [(1,)], "the first to take the lock")
            started = pool.submit(second.start)
            eventually(lambda: WAITING in second.output, "the second to say that it waits")
            first.kill()
        started.result()
    assert site.sql(LOCKS) == [(0,)]


def test_a_start_that_waits_for_sqlite_says_so(tmp_path):
    site = Server(tmp_path, command="web", DATABASE_URL=f"sqlite:///{tmp_path}/db")
    with ThreadPoolExecutor() as pool, (tmp_path / "db.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        pool.submit(site.start)
        try:
            eventually(lambda: WAITING in site.output, "it to say that it waits")
        finally:
            site.kill()
    assert (tmp_path / "db").stat().st_size == 0

"""PostgreSQL, PgBouncer, Redis, nginx and Chromium."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis


def missing(what, remedy):
    message = f"{what} is missing: {remedy}"
    if os.environ.get("CI") == "true":
        pytest.fail(message)
    pytest.skip(message)


def program(package, *names):
    """Find a program on PATH, or where Debian keeps servers."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    search = os.pathsep.join([os.environ.get("PATH", ""), *map(str, debian), "/usr/sbin"])
    found = next(filter(None, (shutil.which(name, path=search) for name in names)), None)
    return found or missing(names[0], f"install the package {package}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, what="the condition", seconds=90):
    """Return the condition's first true value. The limit is for a hang, not a speed target."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return value


def unprivileged(path):
    """Hand a path to the account that a server runs as, and return Popen's options for it."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")  # PostgreSQL and PgBouncer refuse to run as root.
    os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def certificate(folder):
    """Write one file with a key and a self-signed certificate for 127.0.0.1."""
    path = Path(folder, "tls.pem")
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "-"]
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [program("openssl", "openssl"), "req", "-x509", *key, *names]
    path.touch(0o600)
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


def await_port(process, port):
    def listens():
        assert process.poll() is None, f"{process.args[0]} ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(listens, process.args[0])


@contextmanager
def _configured(command, configuration, port):
    """Run a server in a folder of its own, which holds its configuration as the file `conf`."""
    with tempfile.TemporaryDirectory(prefix="firstfault-") as folder:
        Path(folder, "conf").write_text(configuration)
        process = subprocess.Popen(command, cwd=folder, **unprivileged(folder))
        try:
            await_port(process, port)
            yield
        finally:
            process.kill()
            process.wait()


@contextmanager
def pgbouncer(postgres, **settings):
    """Yield the port of a PgBouncer in transaction mode, for all of a server's databases."""
    port = free_port()
    settings = {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "any",
        "pool_mode": "transaction",
        **settings,
    }
    lines = [
        "[databases]",
        f"* = host=127.0.0.1 port={postgres.port} user=firstfault",
        "[pgbouncer]",
        *(f"{name} = {value}" for name, value in settings.items()),
    ]
    with _configured([program("pgbouncer", "pgbouncer"), "-q", "conf"], "\n".join(lines), port):
        yield port


@contextmanager
def nginx(location):
    """Yield the port of an nginx that serves one `location` block."""
    port = free_port()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    configuration = f"""
        daemon off; master_process off; pid pid; error_log stderr;
        events {{ worker_connections 1000; }}
        http {{
            access_log off;
            {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{ listen 127.0.0.1:{port}; {location} }}
        }}
    """
    command = [program("nginx", "nginx"), "-p", ".", "-c", "conf", "-e", "stderr"]
    with _configured(command, configuration, port):
        yield port


class Postgres:
    def __init__(self, durable=False, tls=False):
        self.initdb = program("postgresql", "initdb")
        self.options = [] if durable else ["-c", "fsync=off"]
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="firstfault-postgres-"))
        self.account = unprivileged(self.folder)
        if tls:
            unprivileged(pem := certificate(self.folder))
            self.options += ["--ssl=on", f"--ssl_cert_file={pem}", f"--ssl_key_file={pem}"]

    def tool(self, name):
        return str(Path(self.initdb).resolve().with_name(name))

    def __enter__(self):
        options = ["-U", "firstfault", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [self.initdb, "-D", "data", *options],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self.account,
        )
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen(
            [self.tool("postgres"), "-D", "data", *address, *self.options],
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
            **self.account,
        )
        eventually(self._answers, "PostgreSQL")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "PostgreSQL ended"
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, name):
        return f"postgresql://firstfault@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"db_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis:
    def __init__(self, *options):
        self.options = list(map(str, options))
        self.program = program("redis-server", "redis-server")
        self.port = free_port()
        self.client = redis.Redis("127.0.0.1", self.port, retry=None)
        self.databases = iter(range(256))

    def __enter__(self):
        self.folder = tempfile.mkdtemp(prefix="firstfault-redis-")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--databases", "256"]
        self.process = subprocess.Popen(
            [self.program, *options, "--save", "", *self.options],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
        )
        await_port(self.process, self.port)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_database(self):
        return f"redis://127.0.0.1:{self.port}/{next(self.databases)}"

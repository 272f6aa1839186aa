"""REDIS_URL against real Redis servers: it works, or the start is refused with the cause."""

from urllib.parse import quote

import pytest
from celery import Celery
from django.core.exceptions import ImproperlyConfigured

from tests.support.programs import Redis, certificate, eventually, free_port
from tests.support.samples import UNKNOWN
from tests.support.server import Server
from troubleshoot.environment import SettingError
from troubleshoot.incidents import broker
from troubleshoot.site import celery, locations

# kombu splits an address at a semicolon.
PASSWORD = "hunter2;ssl_@/"
LOGIN = f":{quote(PASSWORD, safe=';')}@"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A Redis with a password, that also listens with TLS and asks for a client's certificate."""
    pem, port = certificate(tmp_path_factory.mktemp("tls")), free_port()
    files = [word for kind in ("cert", "key", "ca-cert") for word in (f"--tls-{kind}-file", pem)]
    narrow = ["--user", "narrow", "on", ">hunter2", "~other:*", "+@all"]
    with Redis("--requirepass", PASSWORD, "--tls-port", port, *files, *narrow) as redis:
        redis.tls_port = port
        redis.files = f"ssl_ca_certs={pem}&ssl_certfile={pem}&ssl_keyfile={pem}"
        yield redis


def refusal(folder, url):
    done = Server(folder, REDIS_URL=url).run("worker", check=False, timeout=60)
    assert done.returncode == 2, done.stderr
    assert "hunter2" not in done.stderr
    assert "Traceback" not in done.stderr
    last = done.stderr.splitlines()[-1]
    assert last.startswith("firstfault: REDIS_URL ")
    return last


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("redis://cache/0?socket_timeot=5", "socket_timeot"),
        ("redis://cache/0?socket_timeout=soon", "socket_timeout"),
        ("redis://cache/0?socket_timeout=", "socket_timeout"),
        ("redis://cache/0?socket_timeout=nan", "socket_timeout"),
        ("redis://cache/0?socket_keepalive=maybe", "socket_keepalive"),
        ("redis://cache/0?password=hunter2", "password"),
        ("redis://cache/0?ssl_cert_reqs=required", "rediss://"),
        ("rediss://cache/0?ssl_cert_reqs=requierd", "ssl_cert_reqs"),
        ("rediss://cache/0?ssl_ca_certs=/no/such/file", "ssl_ca_certs"),
        ("rediss://cache/0?ssl_keyfile=/dev/null", "ssl_certfile"),
        ("redis://user:12?hunter2@cache/0", "percent-encode"),
        ("redis://user:12#hunter2@cache/0", "percent-encode"),
    ],
)
def test_a_bad_option_is_refused_by_name(monkeypatch, url, words):
    monkeypatch.setenv("REDIS_URL", url)
    with pytest.raises(SettingError, match=f"REDIS_URL .*{words}") as error:
        locations.redis_url("REDIS_URL")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("rediss://{login}127.0.0.1:{tls}/0", "certificate verify failed"),
        ("rediss://{login}localhost:{tls}/0?{files}", "not valid for 'localhost'"),
        ("redis://:hunter2@127.0.0.1:{plain}/0", "invalid username-password pair"),
        ("redis://narrow:hunter2@127.0.0.1:{plain}/0", "permissions"),
        ("redis://{login}127.0.0.1:{plain}/999", "DB index is out of range"),
    ],
    ids=["unknown authority", "other host", "wrong password", "keys forbidden", "no database"],
)
def test_a_redis_that_will_not_have_us_is_refused(secured, settings, monkeypatch, url, words):
    ports = {"tls": secured.tls_port, "plain": secured.port}
    settings.REDIS_URL = url.format(login=LOGIN, files=secured.files, **ports)
    monkeypatch.setattr(broker, "app", Celery(set_as_current=False, changes=celery._broker()))
    with pytest.raises(ImproperlyConfigured, match=f"REDIS_URL .*{words}") as error:
        broker.check()
    assert "hunter2" not in str(error.value)


def test_cluster_mode_stops_the_start(tmp_path):
    with Redis("--cluster-enabled", "yes", "--cluster-port", free_port()) as redis:
        redis.client.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
        assert "cluster mode" in refusal(tmp_path, redis.new_database())


def test_a_password_that_redis_repeats_is_not_printed(tmp_path):
    with Redis("--rename-command", "HELLO", "", "--rename-command", "AUTH", "") as redis:
        assert "unknown command" in refusal(tmp_path, f"redis://{LOGIN}127.0.0.1:{redis.port}")


def test_tls_and_options_work_with_a_redis_that_is_down_at_first(secured, tmp_path):
    options = "socket_timeout=5&socket_keepalive=true&health_check_interval=10&client_name=ours"
    url = f"rediss://{LOGIN}127.0.0.1:{secured.tls_port}/3/?{secured.files}&{options}"
    secured.stop()
    with Server(tmp_path, REDIS_URL=url, FIRSTFAULT_WEB_PROCESSES=1) as site:
        try:
            accepted = site.submit(UNKNOWN)
        finally:
            secured.start()
        assert site.outcome(accepted)["status"] == "done"
        eventually(lambda: site.get("/healthz").ok, "health")
        secured.client.connection_pool.connection_kwargs["password"] = PASSWORD
        assert ("ours", "3") in {(one["name"], one["db"]) for one in secured.client.client_list()}
    for notice in ("Redis (REDIS_URL) does not answer", f"{accepted} waits"):
        [line] = [line for line in site.output.splitlines() if notice in line]
        assert "Connection refused" in line
    assert "hunter2" not in site.output

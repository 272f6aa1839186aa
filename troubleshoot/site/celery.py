"""The Celery application. A message holds an id and nothing else; the database holds the job."""

import os
from typing import Any
from urllib.parse import urlsplit

from celery import Celery
from celery.signals import setup_logging
from django.conf import settings

from troubleshoot.site import SETTINGS, redis_options

os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS)
# Celery lets these outrank its configuration, and another project's shell may have set them.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)


def _broker() -> dict[str, Any]:
    if not settings.REDIS_URL:
        return {
            "broker_url": "filesystem://localhost",
            "broker_transport": "troubleshoot.site.transport:Transport",
            "broker_transport_options": {
                "folder": str(settings.DATA_DIR / "queue"),
                "polling_interval": 0.02,
            },
        }
    parts = urlsplit(settings.REDIS_URL)
    # kombu splits an address at a semicolon, even in a password.
    address = f"{parts.scheme}://{parts.netloc}/{parts.path.strip('/')}".replace(";", "%3B")
    given = redis_options.read(settings.REDIS_URL)
    tls = {name: given.pop(name) for name in list(given) if name.startswith("ssl_")}
    verified = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
    return {
        "broker_url": address,
        "broker_use_ssl": parts.scheme == "rediss" and verified | tls,
        # A submission must not wait for Redis: the sweep sends what could not be sent.
        "broker_transport_options": {
            "global_keyprefix": "firstfault:",
            "max_retries": 0,
            "socket_connect_timeout": 1,
            "socket_timeout": 3,
            **given,
        },
    }


# Celery's Django fix-up would reopen the database for every task and import every view.
app = Celery("firstfault", include=["troubleshoot.tasks"], fixups=[])
app.conf.update(
    **_broker(),
    accept_content=["json"],
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue="small",
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
)


def _keep_djangos_logging(**signal: Any) -> None:
    """With a receiver for this signal, Celery leaves logging as the settings made it."""


setup_logging.connect(_keep_djangos_logging)

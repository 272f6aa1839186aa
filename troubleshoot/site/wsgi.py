"""The WSGI application. The database must already be migrated."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from troubleshoot.server.startup import close_database, kept_secret_key
from troubleshoot.site import SETTINGS

os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
application = get_wsgi_application()
settings.SECRET_KEY = settings.GIVEN_SECRET_KEY or kept_secret_key()
# gunicorn forks after this: import the views once, and hand no connection down.
get_resolver().check()
close_database()

"""The Django project: settings, the database's and broker's options, logging and routes."""

SETTINGS = "troubleshoot.site.settings"

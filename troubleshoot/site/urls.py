from django.urls import include, path

from troubleshoot.api.root import api
from troubleshoot.monitoring.health import healthz
from troubleshoot.monitoring.metrics import metrics

urlpatterns = [
    path("api/v1/", api.urls),
    path("chat/", include("troubleshoot.chat.urls")),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("", include("troubleshoot.access.urls")),
    path("", include("knowledgebase.urls")),
    path("", include("troubleshoot.views.urls")),
]

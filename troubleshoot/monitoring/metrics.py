"""/metrics for Prometheus. Read from the database, so any web process reports the whole site."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from troubleshoot.engine.model.diagnosis import Verdict
from troubleshoot.incidents.tallies import BUCKETS
from troubleshoot.models import Analysis, Queue, Status, Tally
from troubleshoot.monitoring.health import live_workers


class _Site(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _queues()
        yield from _finished()


def _queues() -> Iterator[Metric]:
    def gauge(name: str, meaning: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"firstfault_{name}", meaning, labels=["queue"])

    depth = gauge("queue_depth", "Analyses waiting for a worker.")
    age = gauge("queue_oldest_seconds", "How long the first of them has waited.")
    running = gauge("running", "Analyses in progress.")
    workers = gauge("workers", "Workers with a recent heartbeat.")
    for queue in Queue.values:
        jobs = Analysis.objects.filter(queue=queue)
        waiting = jobs.filter(status=Status.QUEUED).aggregate(jobs=Count("pk"), first=Min("queued"))
        now = timezone.now()
        depth.add_metric([queue], waiting["jobs"])
        age.add_metric([queue], (now - (waiting["first"] or now)).total_seconds())
        running.add_metric([queue], jobs.filter(status=Status.RUNNING).count())
        workers.add_metric([queue], live_workers().filter(queue=queue).count())
    yield from (depth, age, running, workers)


def _finished() -> Iterator[Metric]:
    tallies = list(Tally.objects.all())
    outcomes = Counter(dict.fromkeys((*get_args(Verdict), Status.FAILED.value), 0))
    for tally in tallies:
        outcomes[tally.outcome] += tally.jobs
    verdicts = CounterMetricFamily(
        "firstfault_analyses", "Finished analyses, by verdict or `failed`.", labels=["verdict"]
    )
    for outcome, jobs in outcomes.items():
        verdicts.add_metric([outcome], jobs)
    yield verdicts
    names = [*map(str, BUCKETS[:-1]), "+Inf"]
    counts = [sum(tally.jobs for tally in tallies if tally.bucket <= bound) for bound in BUCKETS]
    yield HistogramMetricFamily(
        "firstfault_analysis_latency_seconds",
        "From being accepted to being finished.",
        buckets=list(zip(names, counts, strict=True)),
        sum_value=sum(tally.seconds for tally in tallies),
    )


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    registry = CollectorRegistry()
    registry.register(_Site())
    return HttpResponse(
        generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8"
    )

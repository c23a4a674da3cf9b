"""Prometheus metrics. Labels come from a fixed set, never from a request."""

import time
from collections.abc import Callable, Collection

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metrics:
    def __init__(self, items_in_hand: Callable[[], float]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "deadpan_requests", "Requests answered", ["path", "status"], registry=registry
        )
        self.seconds = Histogram(
            "deadpan_request_seconds", "Time to answer", ["path"], registry=registry
        )
        self.batch_size = Histogram(
            "deadpan_batch_size",
            "Items in a batch",
            buckets=(1, 2, 4, 8, 16, 32),
            registry=registry,
        )
        in_hand = Gauge("deadpan_queue_items", "Items waiting or being judged", registry=registry)
        in_hand.set_function(items_in_hand)


class Measured:
    """Middleware that counts and times the requests for `paths`."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Collection[str]) -> None:
        self.app, self.metrics, self.paths = app, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") not in self.paths:
            return await self.app(scope, receive, send)
        status, start = 500, time.perf_counter()

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noting_status)
        finally:
            self.metrics.requests.labels(scope["path"], status).inc()
            self.metrics.seconds.labels(scope["path"]).observe(time.perf_counter() - start)

"""Prometheus metrics and the access log. Neither holds anything that a request said."""

import json
import time
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import TextIO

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
        self.probability = Histogram(
            "deadpan_probability",
            "Probabilities of sarcasm given to items",
            ["detector"],
            buckets=[tenth / 10 for tenth in range(1, 11)],
            registry=registry,
        )
        in_hand = Gauge("deadpan_queue_items", "Items waiting or being judged", registry=registry)
        in_hand.set_function(items_in_hand)


class Measured:
    """Middleware that counts and times the requests for `paths`, and writes a line to `log`."""

    def __init__(
        self, app: ASGIApp, metrics: Metrics, paths: Collection[str], log: TextIO | None
    ) -> None:
        self.app, self.metrics, self.paths, self.log = app, metrics, paths, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if path not in self.paths:
            return await self.app(scope, receive, send)
        status, start = 500, time.perf_counter()

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noting_status)
        finally:
            seconds = time.perf_counter() - start
            self.metrics.requests.labels(path, status).inc()
            self.metrics.seconds.labels(path).observe(seconds)
            if self.log:
                line = {
                    "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
                    "client": (scope.get("client") or [None])[0],
                    "path": path,
                    "status": status,
                    "seconds": round(seconds, 4),
                }
                print(json.dumps(line), file=self.log, flush=True)

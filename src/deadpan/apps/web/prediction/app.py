"""The routes."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response

from deadpan.apps.web.common import new_app
from deadpan.apps.web.prediction import schemas
from deadpan.apps.web.prediction.admission import Capacity, check_key, unless_abandoned
from deadpan.apps.web.prediction.metrics import Measured
from deadpan.apps.web.prediction.reading import read_samples
from deadpan.apps.web.prediction.service import ItemReply, Service
from deadpan.apps.web.prediction.tables import Upload, read_upload
from deadpan.apps.web.replies import AsciiJSONResponse
from deadpan.errors import InputError
from deadpan.explain.page import render_fragment
from deadpan.predictor import Predictor
from deadpan.sample import Sample

_FOLDER = Path(__file__).parent


def create_app(
    predictor: Predictor,
    api_key: str | None = None,
    queue: int = 512,
    access_log: TextIO | None = None,
) -> FastAPI:
    """Loads and runs the detector for text first, so that an app that answers is ready."""
    list(predictor.try_many([Sample("warming up")]))
    service = Service(predictor, api_key, queue)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = new_app("deadpan", _FOLDER / "static", openapi_url="/openapi.json", lifespan=lifespan)
    _add_api(app, service)
    _add_page(app, service)
    paths = {"/v1/predict", "/v1/explain", "/v1/score", "/page/explanation", "/page/table"}
    app.add_middleware(Measured, metrics=service.metrics, paths=paths, log=access_log)
    _complete_openapi(app, needs_key=api_key is not None)
    return app


@asynccontextmanager
async def _table(request: Request, service: Service) -> AsyncIterator[tuple[Upload, ExitStack]]:
    """The uploaded table, and what removes its folder."""
    with service.admit(request, service.tables) as (admitted, _), ExitStack() as scratch:
        folder = Path(scratch.enter_context(TemporaryDirectory(prefix="deadpan-")))
        yield await read_upload(admitted, folder), scratch


def _add_api(app: FastAPI, service: Service) -> None:
    async def answer(
        request: Request, capacity: Capacity, work: Callable[[Any], Awaitable[list[ItemReply]]]
    ) -> Response:
        with service.admit(request, capacity) as (admitted, take_places):
            given = await read_samples(admitted)
            items = given if isinstance(given, list) else [given]
            take_places(len(items) - 1)
            replies = await unless_abandoned(request, work(items))
        if isinstance(given, list):
            return AsciiJSONResponse([reply.body for reply in replies])
        return AsciiJSONResponse(*replies[0])

    @app.post("/v1/predict", openapi_extra=schemas.items_operation(schemas.Prediction))
    async def predict(request: Request) -> Response:
        """Judge a post or a line of dialogue, or a list of them."""
        return await answer(request, service.items, service.predict)

    @app.post("/v1/explain", openapi_extra=schemas.items_operation(schemas.Explanation))
    async def explain(request: Request) -> Response:
        """The verdict and what drove it."""
        return await answer(request, service.explanations, service.explain)

    @app.post("/v1/score", response_class=Response, openapi_extra=schemas.table_operation())
    async def score(request: Request) -> Response:
        """Score a table. Its picture, sound and video columns are kept but not read."""
        async with _table(request, service) as (upload, scratch):
            scored = await unless_abandoned(request, service.score(upload))
            return FileResponse(
                scored.file,
                filename=scored.name,
                media_type="application/octet-stream",
                headers={"Deadpan-Summary": json.dumps(scored.summary)},
                background=BackgroundTask(scratch.pop_all().close),
            )

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers once the detector is ready. It needs no key."""
        return {"status": "ok"} | service.identity(service.predictor.pick(Sample()))

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        """Prometheus metrics."""
        check_key(request, service.api_key)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _add_page(app: FastAPI, service: Service) -> None:
    """The page's own routes, which are no part of the API."""

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_FOLDER / "page.html", media_type="text/html")

    @app.post("/page/table", include_in_schema=False)
    async def preview(request: Request) -> Response:
        async with _table(request, service) as (upload, _):
            return AsciiJSONResponse(await asyncio.to_thread(upload.preview))

    @app.get("/page/progress/{job}", include_in_schema=False)
    async def progress(request: Request, job: str) -> Response:
        check_key(request, service.api_key)
        return AsciiJSONResponse({"rows": service.jobs[job].rows if job in service.jobs else 0})

    @app.post("/page/explanation", include_in_schema=False)
    async def explanation(request: Request) -> Response:
        with service.admit(request, service.explanations) as (admitted, _):
            sample = await read_samples(admitted)
            if isinstance(sample, list):
                raise InputError("the page explains one item; send lists to /v1/explain")
            result = await unless_abandoned(request, service.explanation_of(sample))
            return HTMLResponse(await asyncio.to_thread(render_fragment, result, sample))


def _complete_openapi(app: FastAPI, needs_key: bool) -> None:
    """The routes read their own bodies, so FastAPI cannot find their schemas."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate() | {"components": schemas.components()}
        document["paths"]["/healthz"]["get"]["security"] = []
        return document | ({"security": [{"key": []}]} if needs_key else {})

    app.openapi = openapi  # type: ignore[method-assign]

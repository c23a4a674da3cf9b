"""A reverse proxy that shows a site under a path prefix, and nothing outside it."""

import httpx
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.support.server import serving

PREFIX = "/tools/deadpan"


def behind_a_proxy(address):
    async def forward(request):
        async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
            reply = await client.request(
                request.method,
                f"{address}/{request.path_params['rest']}",
                params=request.url.query,
                headers={"Content-Type": request.headers.get("Content-Type", "")},
                content=await request.body(),
            )
        return Response(reply.content, reply.status_code, reply.headers)

    route = Route(PREFIX + "/{rest:path}", forward, methods=["GET", "POST", "PUT"])
    return serving(Starlette(routes=[route]))

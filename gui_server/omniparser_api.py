"""OmniParser's HTTP API, served by a `Backend`."""

import asyncio
import base64
import binascii
import time
from typing import Any

from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from grounding import Backend, GroundingError, build_omniparser_response
from gui_server.http_listener import serve_app

MAX_BODY_BYTES = 64 << 20  # fits an 8K photograph as base64 PNG


class _ParseRequest(BaseModel):
    base64_image: str


async def serve_api(backend: Backend, host: str, port: int) -> None:
    semaphore = asyncio.Semaphore(2)  # one parses while another encodes; more would only hold memory

    def build_response(body: bytes) -> dict[str, Any]:
        start_time = time.perf_counter()
        encoded = _ParseRequest.model_validate_json(body).base64_image.rpartition(",")[2]  # it may be a data: URL
        response = build_omniparser_response(backend.parse(base64.b64decode(encoded.encode())))
        return response | {"latency": time.perf_counter() - start_time}

    async def handle_parse(request: Request) -> JSONResponse:
        body = await request.body()
        try:
            async with semaphore:
                return JSONResponse(await asyncio.to_thread(build_response, body))
        except ValidationError, binascii.Error:
            return JSONResponse(
                {"detail": 'Send JSON such as {"base64_image": "iVBOR…"}, with an image in base64.'}, 422
            )
        except GroundingError as error:
            return JSONResponse({"detail": str(error)}, 422)

    async def handle_probe(request: Request) -> JSONResponse:
        return JSONResponse({"message": "Omniparser API ready"})

    app = Starlette(routes=[Route("/parse/", handle_parse, methods=["POST"]), Route("/probe/", handle_probe)])
    await serve_app(
        RequestBodyLimitMiddleware(app, MAX_BODY_BYTES), host, port, "/parse/", allow_anonymous_loopback=True
    )

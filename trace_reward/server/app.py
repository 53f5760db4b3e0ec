"""The server's two routes, and what they refuse."""

import asyncio
import json
import logging
import secrets
from collections.abc import Awaitable
from http import HTTPStatus

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from ..tagging import Tagger, identify
from ..tagging.cache import CachedTagger
from ..tagging.remote import MAX_BODY_BYTES, MAX_CHARACTERS, MAX_SENTENCES, TAG_ROUTE, TOKEN_VARIABLE
from .batcher import Batcher, QueueFull

logger = logging.getLogger(__name__)


def create_app(tagger: Tagger, *, token: str, max_queue_mb: float, cache_size: int) -> FastAPI:
    """Return an ASGI application that serves `tagger`. With a `token`, tagging needs it; `/health` never does."""
    app = FastAPI(openapi_url=None)
    batcher = Batcher(CachedTagger(tagger, cache_size), max_queue_mb * 1e6)
    identity = identify(tagger)._asdict()

    async def probabilities(sentences: list[str], size: int) -> list[list[float]]:
        try:
            return (await batcher.tag(sentences, size)).tolist()
        except QueueFull:
            message = f"The queue holds its limit of {max_queue_mb:g} MB. Send the request again."
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, message, {"Retry-After": "1"}) from None
        except Exception as error:
            logger.exception("The tagger failed.")
            message = f"The tagger failed with {type(error).__name__}. The server's log has the cause."
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, message) from error

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> JSONResponse:
        if batcher.last_batch_failed:  # Try again, since a load balancer sends an unhealthy replica nothing else.
            await probabilities([f"Nothing cached says {secrets.token_hex(8)}."], size=0)
        return JSONResponse({"status": "ok"})

    @app.post(TAG_ROUTE)
    async def tag(request: Request) -> JSONResponse:
        _check_token(request, token)
        body = await _read_body(request)
        sentences = _read_sentences(body)
        rows = await _unless_caller_leaves(request, probabilities(sentences, len(body))) if sentences else []
        return JSONResponse({"tagger": identity, "probabilities": rows})

    return app


async def _unless_caller_leaves(request: Request, work: Awaitable[list[list[float]]]) -> list[list[float]]:
    """Cancel the work if the connection closes, which is the only message that can follow a request's body."""
    answer, departure = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, departure], return_when=asyncio.FIRST_COMPLETED)
    departure.cancel()
    if answer.cancel():
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "The caller left.")
    return answer.result()


def _check_token(request: Request, token: str) -> None:
    offered = request.headers.get("Authorization", "")
    if token and not secrets.compare_digest(offered.encode(), f"Bearer {token}".encode()):
        message = f"The token is missing or wrong. Set {TOKEN_VARIABLE} to the server's."
        raise HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})


async def _read_body(request: Request) -> bytearray:
    """Refuse a body that is too large by its stated length, or as soon as too much of it has come."""
    too_large = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A body may have {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("Content-Length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The body ended early.") from None
    return body


def _read_sentences(body: bytearray) -> list[str]:
    """Parse and check a body. pydantic would refuse the lone surrogates that a policy's text may hold."""
    try:
        sentences = json.loads(body)["sentences"]
    except (ValueError, KeyError, TypeError, RecursionError):
        sentences = None
    if not isinstance(sentences, list) or not all(isinstance(sentence, str) for sentence in sentences):
        raise HTTPException(HTTPStatus.BAD_REQUEST, 'The body must be JSON such as {"sentences": ["So x is 3."]}.')
    if len(sentences) > MAX_SENTENCES:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have {MAX_SENTENCES:,} sentences.")
    if max(map(len, sentences), default=0) > MAX_CHARACTERS:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A sentence may have {MAX_CHARACTERS:,} characters.")
    return sentences

"""A tagger that runs behind `trace-reward serve`, and what its client and server agree on. It loads no torch."""

import ipaddress
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request, UnknownHandler

import numpy as np

from ..elements import ELEMENTS
from . import Identity, Probabilities, identify

logger = logging.getLogger(__name__)

TAG_ROUTE = "/v1/tag"
TOKEN_VARIABLE = "TRACE_REWARD_TOKEN"
PATIENCE_VARIABLE = "TRACE_REWARD_PATIENCE"
MAX_SENTENCES = 4096
MAX_BODY_BYTES = 16_000_000
MAX_CHARACTERS = 1_000_000  # In a sentence. JSON spends up to 12 bytes on a character, so these fit in a body.

_PATIENCE_SECONDS = 60
_BUSY_PATIENCE_FACTOR = 10
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0


def is_address(tagger: object) -> bool:
    """Whether a tagger's name is a server's address."""
    return isinstance(tagger, str) and tagger.lower().startswith(("http://", "https://"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_token() -> str:
    """Return the secret that a server and its clients share, or "" for none."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError(f"{TOKEN_VARIABLE} must be one line of ASCII, such as the output of `openssl rand -hex 16`.")
    return token


class RemoteTagger:
    """Tags sentences on a server, whose identity it takes, so that both have one signature.

    It holds no connection, lock or token, so it can be shared between threads, forked and pickled. It waits
    `$TRACE_REWARD_PATIENCE` seconds (60) for a server that is away and ten times as long for a busy one, and then
    raises `ConnectionError`. An answer from any other tagger than the first raises `ValueError`.

    Args:
        address: Such as `http://127.0.0.1:8377`. It may be a load balancer's, and may end in a path.
        dtype: The precision that the server must run at, or `"auto"` for any.
    """

    def __init__(self, address: str, dtype: str = "auto") -> None:
        self.address = _checked_address(address)
        self.name, self.dtype, self.signature_fields = self._ask([])[0]
        if dtype not in ("auto", self.dtype):
            raise ValueError(
                f"dtype is {dtype!r}, but the server at {self.address} runs in {self.dtype}. Leave dtype out, or "
                f"start the server with --dtype {dtype}."
            )

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        parts = [np.empty((0, len(ELEMENTS)), dtype=np.float32)]
        for chunk in _chunks(sentences):
            served, probabilities = self._ask(chunk)
            if served != identify(self):
                raise ValueError(
                    f"The server at {self.address} now has another signature: it ran {identify(self)}, and runs "
                    f"{served}. Start every replica with the same --tagger and --dtype as before."
                )
            parts.append(probabilities)
        return np.concatenate(parts)

    def _ask(self, sentences: list[str]) -> tuple[Identity, Probabilities]:
        """Return the server's tagger, and the sentences' probabilities."""
        body = self._post_patiently(json.dumps({"sentences": sentences}).encode())
        try:
            answer = json.loads(body)
            probabilities = np.array(answer["probabilities"], dtype=np.float32).reshape(len(sentences), len(ELEMENTS))
            return Identity(**answer["tagger"]), probabilities
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{self.address} is not a `trace-reward serve`: it answered {body[:80]!r}.") from error

    def _post_patiently(self, body: bytes) -> bytes:
        """Tagging changes nothing on the server, so a request can be sent again, to any replica."""
        from tenacity import (
            Retrying,
            retry_if_exception_type,
            retry_if_not_exception_type,
            stop_after_delay,
            wait_exponential,
        )

        def retrying(curable: Any, seconds: float, **options: Any) -> Retrying:
            stop, pauses = stop_after_delay(seconds), wait_exponential(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
            return Retrying(stop=stop, wait=pauses, retry=curable, reraise=True, **options)

        def report(state: Any) -> None:
            if state.attempt_number == 1:
                error = state.outcome.exception()
                logger.warning("The tagger at %s is away (%s). Waiting up to %g s.", self.address, error, patience)

        patience = _read_patience()
        # A time-out in connecting comes wrapped in a URLError, and so does not pass for a busy server.
        busy, failed = retry_if_exception_type(TimeoutError), retry_if_exception_type((OSError, HTTPException))
        while_busy = retrying(busy, _BUSY_PATIENCE_FACTOR * patience)
        while_away = retrying(failed & retry_if_not_exception_type(TimeoutError), patience, after=report)
        try:  # Nested, so that each sign of life starts the shorter wait anew.
            return while_busy(while_away, self._post, body, patience)
        except (OSError, HTTPException) as error:
            raise ConnectionError(
                f"The tagger at {self.address} gave no answer ({error}). Start it with `trace-reward serve`, add "
                f"replicas if it is busy, or raise {PATIENCE_VARIABLE}, which is {patience:g} s."
            ) from error

    def _post(self, body: bytes, timeout: float) -> bytes:
        """Make one attempt. `TimeoutError` means a busy server, and `ValueError` what waiting cannot cure."""
        request = Request(self.address + TAG_ROUTE, body, {"Content-Type": "application/json"})
        if token := read_token():
            request.add_header("Authorization", f"Bearer {token}")
        with _opener(is_loopback(urlsplit(self.address).hostname or "")).open(request, timeout=timeout) as reply:
            if reply.status == HTTPStatus.OK:
                return reply.read()
            answer = f"HTTP {reply.status} {reply.reason}: {reply.read(300).decode(errors='replace')!r}"
        if reply.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.GATEWAY_TIMEOUT):
            raise TimeoutError(answer)
        if reply.status >= 500 or reply.status == HTTPStatus.REQUEST_TIMEOUT:
            raise ConnectionError(answer)
        if reply.status < 400 and (target := reply.headers.get("Location")):
            raise ValueError(f"{request.full_url} redirects to {target}. Give the final address.")
        raise ValueError(f"{request.full_url} refused the request ({answer}).")


@cache
def _opener(direct: bool) -> OpenerDirector:
    """Return an opener that follows no redirect, and follows the proxy variables unless `direct`."""
    opener = OpenerDirector()
    for handler in (ProxyHandler({} if direct else None), HTTPHandler(), HTTPSHandler(), UnknownHandler()):
        opener.add_handler(handler)
    return opener


def _chunks(sentences: Sequence[str]) -> Iterator[list[str]]:
    """Yield runs of sentences that fit in one request."""
    chunk: list[str] = []
    characters = 0
    for sentence in sentences:
        if len(sentence) > MAX_CHARACTERS:
            raise ValueError(f"A sentence has {len(sentence):,} characters; the limit is {MAX_CHARACTERS:,}.")
        if len(chunk) == MAX_SENTENCES or characters + len(sentence) > MAX_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
        chunk.append(sentence)
        characters += len(sentence)
    if chunk:
        yield chunk


def _checked_address(address: str) -> str:
    parts = urlsplit(address.strip())
    if "@" in parts.netloc:
        raise ValueError(f"A tagger's address may hold no user or password. Put the token in {TOKEN_VARIABLE}.")
    with suppress(ValueError):  # The port is not a number.
        if parts.hostname and parts.port != 0 and not parts.query and not parts.fragment:
            return parts.geturl().rstrip("/")
    raise ValueError(f"{address!r} is not a server's address, such as http://127.0.0.1:8377.")


def _read_patience() -> float:
    text = os.environ.get(PATIENCE_VARIABLE) or str(_PATIENCE_SECONDS)
    with suppress(ValueError):
        if 0 < float(text) <= 86_400:
            return float(text)
    raise ValueError(f"{PATIENCE_VARIABLE} must be a number of seconds, above 0 and up to a day; got {text!r}.")

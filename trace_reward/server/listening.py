"""Open the server's port, and run an application on it."""

import os
import socket

import uvicorn
from fastapi import FastAPI

from ..tagging.remote import TOKEN_VARIABLE, is_loopback

_BACKLOG = 2048
_SHUTDOWN_SECONDS = 20


def listen(host: str, port: int, token: str) -> socket.socket:
    """Open the port, or a free one for 0. Call it before loading the tagger: early clients then wait in line."""
    if not token and not is_loopback(host):
        raise ValueError(
            f"Other machines can reach --host {host}, so it needs a token. Set {TOKEN_VARIABLE} to one secret here "
            "and for the trainer, such as the output of `openssl rand -hex 16`."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise OSError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    # asyncio sets TCP_NODELAY only on a socket that names its protocol. Without that, each answer waits 40 ms.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, listener.detach())


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"


def web_server(app: FastAPI) -> uvicorn.Server:
    """Start it with `.run([listener])`. On SIGTERM it answers the requests that it has taken, and ends."""
    config = uvicorn.Config(
        app,
        log_config=None,  # Its own would close every log handler of the process.
        log_level="warning",
        access_log=False,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)

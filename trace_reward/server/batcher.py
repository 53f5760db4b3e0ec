"""Join the requests that wait for a tagger into batches."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..tagging import Probabilities, Tagger

# Enough to keep a card busy, and few enough that the first requests of a long queue are answered early.
_BATCH_SENTENCES = 8192


class QueueFull(Exception):
    """The request was refused, and may be sent again later."""


@dataclass(frozen=True)
class _Request:
    sentences: list[str]
    answer: asyncio.Future[Probabilities]


class Batcher:
    """Runs a tagger in one thread. What arrives during one batch makes the next, so a lone request never waits.

    Args:
        tagger: It need not be safe in threads.
        max_queue_bytes: The total size of unanswered requests past which more are refused.
    """

    def __init__(self, tagger: Tagger, max_queue_bytes: float) -> None:
        self.last_batch_failed = False
        self._tagger = tagger
        self._max_queue_bytes = max_queue_bytes
        self._queued_bytes = 0
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1, "tagger")
        self._worker: asyncio.Task[None] | None = None

    async def tag(self, sentences: list[str], size: int) -> Probabilities:
        """The probabilities of one request of `size` bytes. An empty queue takes a request of any size."""
        if self._queued_bytes and self._queued_bytes + size > self._max_queue_bytes:
            raise QueueFull
        request = _Request(sentences, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        self._queued_bytes += size
        try:
            return await asyncio.shield(request.answer)
        finally:
            self._queued_bytes -= size

    async def _work(self) -> None:
        while self._waiting:
            batch: list[_Request] = []
            sentences: list[str] = []
            while self._waiting and len(sentences) < _BATCH_SENTENCES:
                batch.append(self._waiting.popleft())
                sentences += batch[-1].sentences
            try:
                rows = await asyncio.wrap_future(self._thread.submit(self._tagger.tag, sentences))
            except Exception as error:  # Each caller is told, and the requests behind them still run.
                self.last_batch_failed = True
                for request in batch:
                    request.answer.set_exception(error)
                continue
            self.last_batch_failed = False
            for request in batch:
                request.answer.set_result(rows[: len(request.sentences)])
                rows = rows[len(request.sentences) :]

"""Join the requests that wait for a tagger into batches."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from ..tagging import Probabilities, Tagger

# Enough to keep a card busy, and few enough that the first requests of a long queue are answered early.
_BATCH_SENTENCES = 8192


class QueueFull(Exception):
    """The request was refused, and may be sent again later."""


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
        self._waiting: dict[asyncio.Future[Probabilities], list[str]] = {}  # In order of arrival.
        self._thread = ThreadPoolExecutor(1, "tagger")
        self._worker: asyncio.Task[None] | None = None

    async def tag(self, sentences: list[str], size: int) -> Probabilities:
        """Tag one request of `size` bytes; an empty queue takes any size. If cancelled, it leaves the queue."""
        if self._queued_bytes and self._queued_bytes + size > self._max_queue_bytes:
            raise QueueFull
        answer = asyncio.get_running_loop().create_future()
        self._waiting[answer] = sentences
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        self._queued_bytes += size
        try:
            return await answer
        finally:
            self._queued_bytes -= size
            self._waiting.pop(answer, None)

    async def _work(self) -> None:
        while self._waiting:
            places: dict[asyncio.Future[Probabilities], slice] = {}
            sentences: list[str] = []
            while self._waiting and len(sentences) < _BATCH_SENTENCES:
                answer, start = next(iter(self._waiting)), len(sentences)
                sentences += self._waiting.pop(answer)
                places[answer] = slice(start, len(sentences))
            rows = asyncio.wrap_future(self._thread.submit(self._tagger.tag, sentences))
            await asyncio.wait([rows])
            self.last_batch_failed = rows.exception() is not None
            for answer in (answer for answer in places if not answer.cancelled()):
                if error := rows.exception():  # Each caller is told, and the requests behind them still run.
                    answer.set_exception(error)
                else:
                    answer.set_result(rows.result()[places[answer]])

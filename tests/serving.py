"""A real server on loopback, in a thread of the test."""

import threading
import zlib
from contextlib import contextmanager

import numpy as np

from trace_reward.server.app import create_app
from trace_reward.server.listening import address_of, listen, web_server


class ChecksumTagger:
    """Gives each sentence probabilities of its own at no cost. It waits while `running` is clear."""

    dtype = "float32"

    def __init__(self, name="checksum"):
        self.name, self.signature_fields = name, {"pooler": "skipped"}
        self.batches, self.error = [], None
        self.entered, self.running = threading.Event(), threading.Event()
        self.running.set()

    def tag(self, sentences):
        self.batches.append(list(sentences))
        self.entered.set()
        assert self.running.wait(60)
        if self.error:
            raise self.error
        seeds = [zlib.crc32(sentence.encode(errors="surrogatepass")) for sentence in sentences]
        return (np.outer(seeds, np.sqrt(np.arange(2, 10) + 0.5)) % 1).astype(np.float32)


@contextmanager
def serving(tagger, port=0, token="", max_queue_mb=16):
    """Yields the address."""
    server = web_server(create_app(tagger, token=token, max_queue_mb=max_queue_mb, cache_size=1000))
    with listen("127.0.0.1", port, token) as listener:
        address = address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def port_of(address):
    return int(address.rpartition(":")[2])

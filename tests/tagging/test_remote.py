import multiprocessing
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serving import ChecksumTagger, port_of, serving
from trace_reward import TraceScorer
from trace_reward.tagging.remote import MAX_SENTENCES, _opener

TEXT = "There are 4 bags of 6 apples. So there are 24 apples."
LOCAL = TraceScorer(ChecksumTagger())


@pytest.fixture(scope="module")
def address():
    with serving(ChecksumTagger()) as address:
        yield address


@pytest.fixture
def refusing_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def front(answer):
    """A web server that answers each body with `answer(body)`, a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Location", "/moved")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def round_robin(*replicas):
    turns = cycle(replicas)

    def forward(body):
        connection = HTTPConnection("127.0.0.1", port_of(next(turns)))
        try:
            connection.request("POST", "/v1/tag", body)
            reply = connection.getresponse()
            return reply.status, reply.read()
        except OSError:
            return 502, b"Bad gateway"
        finally:
            connection.close()

    return front(forward)


@settings(max_examples=40)
@given(st.lists(st.text(st.characters() | st.sampled_from('\ud800\x00"\\')), max_size=5))
def test_any_sentences_get_the_local_probabilities_bit_for_bit(address, sentences):
    served = TraceScorer(address).tag(sentences)
    assert served.dtype == np.float32 and np.array_equal(served, LOCAL.tag(sentences))


def test_a_call_larger_than_a_request_is_split(address):
    sentences = [f"Take {count}." for count in range(MAX_SENTENCES + 1)] + ["😀" * 800_000, "🙂" * 800_000]
    assert np.array_equal(TraceScorer(address).tag(sentences), LOCAL.tag(sentences))


def test_the_variable_names_a_server_whose_signature_the_client_takes(address, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", address.upper() + "/")
    assert TraceScorer().signature == LOCAL.signature
    assert "pooler:skipped" in LOCAL.signature


def test_a_dtype_that_the_server_does_not_run_is_refused(address):
    with pytest.raises(ValueError, match="runs in float32"):
        TraceScorer(address, dtype="bfloat16")


def test_loopback_ignores_proxy_variables(address, refusing_address, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", refusing_address)
    _opener.cache_clear()  # It reads the variables once.
    monkeypatch.setenv("TRACE_REWARD_PATIENCE", "5")
    for host in ("127.0.0.1", "localhost"):
        assert TraceScorer(f"http://{host}:{port_of(address)}").score([TEXT]) == LOCAL.score([TEXT])


def test_a_fork_can_score_while_its_parent_waits_for_an_answer():
    tagger = ChecksumTagger()
    tagger.running.clear()
    with serving(tagger) as address, ThreadPoolExecutor(1) as pool:
        scorer, context = TraceScorer(address), multiprocessing.get_context("fork")
        waiting, results = pool.submit(scorer.score, [TEXT]), context.Queue()
        assert tagger.entered.wait(30)
        child = context.Process(target=lambda: results.put(scorer.score(["So 5."])[0].score), daemon=True)
        child.start()
        tagger.running.set()
        assert results.get(timeout=30) == LOCAL.score(["So 5."])[0].score
        assert waiting.result() == LOCAL.score([TEXT])
        child.join()


def test_a_call_rides_out_a_restart(caplog):
    with serving(ChecksumTagger()) as address:
        scorer = TraceScorer(address)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(scorer.score, [TEXT])
        with pytest.raises(TimeoutError):
            waiting.result(0.3)
        with serving(ChecksumTagger(), port_of(address)):
            assert waiting.result() == LOCAL.score([TEXT])
    assert caplog.text.count("Waiting up to 60 s") == 1


def test_a_server_that_stays_away_raises(refusing_address, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_PATIENCE", "0.2")
    with pytest.raises(ConnectionError, match=r"refused.*trace-reward serve"):
        TraceScorer(refusing_address)


def test_a_silent_server_raises(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_PATIENCE", "0.05")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ConnectionError, match="timed out"):
        TraceScorer(f"http://127.0.0.1:{silent.getsockname()[1]}")


def test_a_full_queue_is_waited_out_for_longer_than_an_absence(monkeypatch):
    tagger = ChecksumTagger()
    tagger.running.clear()
    with serving(tagger, max_queue_mb=0) as address, ThreadPoolExecutor(2) as pool:
        scorer = TraceScorer(address)
        pool.submit(scorer.score, ["First."])
        assert tagger.entered.wait(30)
        monkeypatch.setenv("TRACE_REWARD_PATIENCE", "0.5")
        waiting = pool.submit(scorer.score, [TEXT])
        with pytest.raises(TimeoutError):
            waiting.result(1)
        tagger.running.set()
        assert waiting.result() == LOCAL.score([TEXT])


def test_another_tagger_after_a_restart_is_an_error_for_a_pickle_too():
    with serving(ChecksumTagger()) as address:
        scorer = TraceScorer(address)
        copy = pickle.loads(pickle.dumps(scorer))
        assert scorer.score([TEXT]) == pickle.loads(pickle.dumps(scorer)).score([TEXT])
    with serving(ChecksumTagger("retrained"), port_of(address)):
        for client in (scorer, copy):
            with pytest.raises(ValueError, match=r"another signature.*checksum.*retrained"):
                client.score([TEXT])


def test_replicas_behind_a_load_balancer_share_the_work_while_one_is_down(refusing_address):
    taggers, texts = [ChecksumTagger(), ChecksumTagger()], [f"So {count} are left." for count in range(4)]
    with serving(taggers[0]) as one, serving(taggers[1]) as two, round_robin(one, refusing_address, two) as address:
        scorer = TraceScorer(address)
        assert [scorer.score([text])[0] for text in texts] == LOCAL.score(texts)
    assert [len(tagger.batches) for tagger in taggers] == [2, 2]


def test_the_token_comes_from_the_environment_and_stays_out_of_pickles(monkeypatch):
    with serving(ChecksumTagger(), token="secret") as address:
        with pytest.raises(ValueError, match="TRACE_REWARD_TOKEN"):
            TraceScorer(address)
        monkeypatch.setenv("TRACE_REWARD_TOKEN", "secret\n")
        assert b"secret" not in pickle.dumps(TraceScorer(address))


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (200, "is not a `trace-reward serve`"),
        (404, "refused the request"),
        (301, "redirects to /moved"),
        (307, "redirects"),
    ],
)
def test_another_kind_of_server_is_named(status, message):
    with front(lambda body: (status, b"<html>")) as address, pytest.raises(ValueError, match=message):
        TraceScorer(address)


@pytest.mark.parametrize("address", ["http://", "http://127.0.0.1:port", "http://me:secret@127.0.0.1:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(ValueError, match="address"):
        TraceScorer(address)


@pytest.mark.parametrize("patience", ["soon", "0", "inf"])
def test_a_malformed_patience_is_refused(address, patience, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_PATIENCE", patience)
    with pytest.raises(ValueError, match="number of seconds"):
        TraceScorer(address)

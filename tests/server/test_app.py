import asyncio
import json
import logging
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from serving import ChecksumTagger, port_of, serving
from trace_reward import TraceScorer
from trace_reward.server.batcher import Batcher
from trace_reward.server.listening import listen
from trace_reward.tagging.remote import MAX_BODY_BYTES, MAX_CHARACTERS, MAX_SENTENCES


def ask(address, body=None, headers=(), route="/v1/tag"):
    connection = HTTPConnection("127.0.0.1", port_of(address), timeout=30)
    connection.request("GET" if route == "/health" else "POST", route, body, dict(headers))
    with connection.getresponse() as reply:
        answer = reply.status, json.load(reply)
    connection.close()
    return answer


def request_for(*sentences):
    return json.dumps({"sentences": sentences})


@pytest.fixture(scope="module")
def address():
    with serving(ChecksumTagger()) as address:
        yield address


def test_a_server_leaves_the_log_handlers_of_its_process_open(tmp_path):
    handler = logging.FileHandler(tmp_path / "log")
    with serving(ChecksumTagger()):
        assert handler.stream is not None
    handler.close()


def test_the_threads_of_one_scorer_share_a_batch_and_each_gets_its_own_result(monkeypatch):
    texts = [f"Take {count} apples. " * (1 + count % 3) + f"So {count} are left." for count in range(32)]
    tagger, arrived, tag = ChecksumTagger(), [], Batcher.tag
    monkeypatch.setattr(Batcher, "tag", lambda *arguments: arrived.append(1) or tag(*arguments))
    tagger.running.clear()
    with serving(tagger) as address, ThreadPoolExecutor(32) as pool:
        scorer = TraceScorer(address)
        results = pool.map(lambda text: scorer.score([text])[0], texts)
        deadline = time.monotonic() + 30
        while len(arrived) < 32 and time.monotonic() < deadline:
            time.sleep(0.01)
        tagger.running.set()
        assert list(results) == TraceScorer(ChecksumTagger()).score(texts)
    assert len(tagger.batches) <= 2


def test_a_full_queue_refuses_while_the_tagger_works_and_health_still_answers():
    tagger = ChecksumTagger()
    tagger.running.clear()
    with serving(tagger, max_queue_mb=0.001) as address, ThreadPoolExecutor(1) as pool:
        first = pool.submit(ask, address, request_for("Long. " * 500))
        assert tagger.entered.wait(30)
        refused, health = ask(address, request_for("Second.")), ask(address, route="/health")
        tagger.running.set()
        assert refused[0] == 429 and "0.001 MB" in refused[1]["detail"]
        assert health == (200, {"status": "ok"})
        assert first.result()[0] == ask(address, request_for("Second."))[0] == 200


def test_callers_that_leave_free_the_queue_and_harm_no_other():
    tagger = ChecksumTagger()
    tagger.running.clear()
    with serving(tagger, max_queue_mb=0.001) as address, ThreadPoolExecutor(1) as pool:
        running, queued = (HTTPConnection("127.0.0.1", port_of(address)) for _ in range(2))
        running.request("POST", "/v1/tag", request_for("Running."))
        assert tagger.entered.wait(30)
        queued.request("POST", "/v1/tag", request_for("Gone. " * 150))
        assert ask(address, route="/health")[0] == 200  # By now the server has read the request before it.
        assert ask(address, request_for("Stays. " * 100))[0] == 429
        running.close(), queued.close()
        assert ask(address, route="/health")[0] == 200
        staying = pool.submit(ask, address, request_for("Stays. " * 100))
        tagger.running.set()
        assert staying.result()[0] == 200
    assert tagger.batches == [["Running."], ["Stays. " * 100]]


def test_asyncio_sends_an_answer_without_delay():
    async def delay_is_off(listener):
        accepted = asyncio.Queue()
        async with await asyncio.start_server(lambda _, writer: accepted.put_nowait(writer), sock=listener):
            with socket.create_connection(listener.getsockname()):
                writer = await accepted.get()
                flag = writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
                writer.close()
        return flag

    assert asyncio.run(delay_is_off(listen("127.0.0.1", 0, "")))


def test_a_failing_tagger_is_unhealthy_until_it_works_again():
    tagger = ChecksumTagger()
    with serving(tagger) as address:
        tagger.error = MemoryError()
        status, answer = ask(address, request_for("One."))
        assert status == 503 and "MemoryError" in answer["detail"]
        assert ask(address, route="/health")[0] == 503
        tagger.error = None
        assert ask(address, route="/health")[0] == 200


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\xfe\xff", b"[]", b"7", b"{}", b'{"sentences": "One."}', b'{"sentences": [1]}', b"[" * 100_000],
    ids=lambda body: repr(body[:20]),
)
def test_a_malformed_body_is_told_the_right_shape(address, body):
    status, answer = ask(address, body)
    assert status == 400 and '{"sentences": [' in answer["detail"]


def test_requests_past_the_limits_are_refused(address):
    assert ask(address, request_for(*["One."] * MAX_SENTENCES))[0] == 200
    assert ask(address, request_for(*["One."] * (MAX_SENTENCES + 1)))[0] == 413
    assert ask(address, request_for("a" * MAX_CHARACTERS))[0] == 200
    assert ask(address, request_for("a" * (MAX_CHARACTERS + 1)))[0] == 413
    assert ask(address, headers={"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413  # Before any of it is sent.
    assert ask(address, iter([b" " * MAX_BODY_BYTES, b" "]))[0] == 413  # In chunks, with no length stated.


def test_a_token_guards_tagging_but_not_health():
    with serving(ChecksumTagger(), token="secret") as address:
        offers = ({}, {"Authorization": "Bearer secrét"}, {"Authorization": "Bearer secret"})
        assert [ask(address, request_for("One."), headers)[0] for headers in offers] == [401, 401, 200]
        assert ask(address, route="/health")[0] == 200

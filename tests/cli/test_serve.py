import json
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from benchmarks.speed.served import running_server
from trace_reward.cli import app

TEXT = "There are 4 bags of 6 apples. Wait, let me check that. So there are 24 apples."
CLIENT = """
import json, sys
from trace_reward import TraceScorer
scorer = TraceScorer(sys.argv[1])
print(json.dumps([scorer.signature, scorer.score([sys.argv[2]])[0].score, list(sys.modules)]))
"""


def test_a_client_without_torch_scores_as_the_served_tagger_does(compact):
    with running_server("--tagger", "compact", "--device", "cpu", "--dtype", "float32") as address:
        output = subprocess.check_output([sys.executable, "-c", CLIENT, address, TEXT])
    signature, score, modules = json.loads(output)
    assert address.startswith("http://127.0.0.1:")
    assert (signature, score) == (compact.signature, compact.score([TEXT])[0].score)
    assert not {"torch", "transformers", "fastapi"} & set(modules)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--host", "0.0.0.0"], "TRACE_REWARD_TOKEN"), (["--tagger", "http://127.0.0.1:1"], "Name the tagger to serve")],
)
def test_a_mistake_is_refused_before_anything_listens(options, message, monkeypatch):
    monkeypatch.setattr(socket, "create_server", None)
    result = CliRunner().invoke(app, ["serve", *options])
    assert result.exit_code == 1 and message in result.output


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(app, ["serve", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1 and "already in use" in result.output

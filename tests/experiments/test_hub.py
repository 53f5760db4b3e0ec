"""Problems from the hub and models to it, against a stand-in on the loopback address."""

import base64
import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import datasets
import huggingface_hub.hf_api
import pandas as pd
import pytest
from huggingface_hub import HfFileSystem, constants

from trace_reward.experiments.problems import DataArguments, load_problems

COMMIT = "a" * 40
CARD = b"---\nconfigs:\n- config_name: main\n  data_files:\n  - {split: train, path: train.parquet}\n---\n"
TABLE = io.BytesIO()
pd.DataFrame({"question": ["Two and 2?"], "answer": ["#### 4"]}).to_parquet(TABLE)
FILES = {"README.md": CARD, "train.parquet": TABLE.getvalue()}
LISTING = [{"type": "file", "path": name, "size": len(body), "oid": name} for name, body in FILES.items()]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if hub.limited and hub.limited[0] in path:
            hub.limited.pop()
            return self.answer({}, 429)
        if "/resolve/" in path:
            name = path.rpartition("/")[2]
            return self.answer(FILES[name]) if name in FILES else self.answer({}, 404)
        if "/tree/" in path or "/paths-info/" in path:
            return self.answer([file for file in LISTING if "/tree/" in path or file["path"].encode() in sent])
        if "/preupload/" in path:
            files = json.loads(sent)["files"]
            return self.answer({"files": [file | {"uploadMode": "regular", "shouldIgnore": False} for file in files]})
        if "/commit/" in path:
            files = [line["value"] for line in map(json.loads, sent.splitlines()) if line["key"] == "file"]
            hub.commits.append({file["path"]: base64.b64decode(file["content"]) for file in files})
        url = f"{constants.ENDPOINT}/me/run"
        return self.answer({"id": "me/run", "sha": COMMIT, "url": url, "commitUrl": url, "commitOid": COMMIT})

    do_HEAD = do_POST = do_GET

    def answer(self, body, status=200):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        headers = {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(body).hexdigest()}
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


@pytest.fixture
def hub(compact, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.limited, server.commits = [], []
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            constants: {
                "ENDPOINT": address,
                "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
                "HF_HUB_OFFLINE": False,
                "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
                "HF_HUB_DISABLE_TELEMETRY": True,
                "HF_HUB_DISABLE_XET": True,
            },
            datasets.config: {
                "HF_ENDPOINT": address,
                "HF_HUB_OFFLINE": False,
                "HF_DATASETS_CACHE": tmp_path / "datasets",
                "USE_PARQUET_EXPORT": False,  # These two would ask other hosts.
                "HF_UPDATE_DOWNLOAD_COUNTS": False,
            },
        }
        for module, values in settings.items():
            for name, value in values.items():
                monkeypatch.setattr(module, name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
        HfFileSystem.clear_instance_cache()


@pytest.mark.parametrize("request_path", ["/api/datasets/", "train.parquet"])
def test_one_rate_limit_on_a_cold_cache_is_not_fatal(hub, request_path, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    hub.limited.append(request_path)
    assert [problem["solution"] for problem in load_problems(DataArguments())] == ["4"] and not hub.limited


@pytest.mark.filterwarnings("ignore:.*_reward. ")
def test_a_push_holds_the_model_and_its_card_and_no_logged_problem(hub, train, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", constants.ENDPOINT)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # It would keep an earlier address.
    train(tmp_path / "run", "--push_to_hub", "--hub_always_push", "--system_prompt", "Be brief.")
    assert len(hub.commits) == 3 and any((tmp_path / "run/completions").iterdir())
    for files in hub.commits:
        assert not [name for name in files if "/" in name or name in ("run.json", "trainer_state.json")]
        card = files["README.md"].decode()
        assert all(card.count(text) == 1 for text in ("short sentences", "Be brief.", "reward:trace@"))
    weights = "adapter_model.safetensors"
    assert hub.commits[-1][weights] == (tmp_path / "run" / weights).read_bytes()

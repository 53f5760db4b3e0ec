"""Hub taggers, against a stand-in for the hub on the loopback address."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download

from trace_reward import TraceScorer
from trace_reward.files.migration import signed_by_content
from trace_reward.files.records import read_record, write_record
from trace_reward.tagging.sources import PAPER_REPOSITORY, find_tagger


class Hub(ThreadingHTTPServer):
    """Serves one repository. `faults` maps the end of a path to the statuses that its next requests get."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.commits, self.requests, self.faults = {}, [], {}

    def commit(self, changes):
        files = {**self.commits.get(getattr(self, "main", None), {}), **changes}
        self.main = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[self.main] = files
        return self.main


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        if statuses := next((left for end, left in hub.faults.items() if path.endswith(end)), None):
            return self.answer(statuses.pop(), b"{}", {"Retry-After": "0"})
        _, revision, name = [*path.partition(f"/{PAPER_REPOSITORY}/")[2].split("/"), None][:3]
        commit = hub.main if revision == "main" else next((c for c in hub.commits if c.startswith(revision)), None)
        if commit is None:
            return self.answer(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
        info = {"id": PAPER_REPOSITORY, "sha": commit, "siblings": [{"rfilename": n} for n in hub.commits[commit]]}
        body = hub.commits[commit][name] if name else json.dumps(info).encode()
        return self.answer(200, body, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


@pytest.fixture
def hub(paper_layout, tmp_path, monkeypatch):
    with Hub() as server:
        server.commit({path.name: path.read_bytes() for path in paper_layout.iterdir()} | {"README.md": b"A card."})
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_only_what_decides_the_scores_changes_the_signature(hub, paper_layout):
    scorer = TraceScorer("paper")
    assert (scorer.tag(["so the total is 24"]) == TraceScorer(paper_layout).tag(["so the total is 24"])).all()
    hub.commit({"README.md": b"Edited.", "eval_results.json": b"{}", "pytorch_model.bin": b"The same weights."})
    hf_hub_download(PAPER_REPOSITORY, "pytorch_model.bin")
    assert TraceScorer("paper").signature == scorer.signature
    names = {find_tagger("paper").name}
    for file in ("model.safetensors", "config.json", "spm.model", "tokenizer_config.json"):
        hub.commit({file: b"Changed."})
        names.add(find_tagger("paper").name)
    assert len(names) == 5


@pytest.mark.parametrize("cached", [False, True])
def test_a_commit_or_the_signatures_own_name_pins_a_tagger(hub, cached):
    first, commit = find_tagger("paper"), hub.main
    for name in (first.name, f"paper@{commit}", f"{PAPER_REPOSITORY}@{commit[:12]}"):
        if not cached:
            shutil.rmtree(constants.HF_HUB_CACHE)
        hub.requests.clear()
        assert find_tagger(name) == first
        assert bool(hub.requests) != cached
        hub.commit({"model.safetensors": b"Retrained."})


def test_a_digest_that_the_hub_has_moved_on_from_is_an_error(hub):
    with pytest.raises(OSError, match="RevisionNotFound"):
        find_tagger("paper@0123456789ab")


@pytest.mark.parametrize("file", ["model.safetensors", "spm.model"])
def test_a_failed_download_names_its_cause_and_leaves_the_earlier_copy_in_use(hub, monkeypatch, file):
    earlier = find_tagger("paper")
    commit = hub.commit({file: b"Retrained."})
    hub.faults[file] = [403] * 9
    for name in ("paper", "paper", f"paper@{commit}"):
        with pytest.raises(OSError, match=f"403 Forbidden.*{file}") as failure:
            find_tagger(name)
        assert "Delete" not in str(failure.value)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert find_tagger("paper") == earlier


def test_a_part_that_another_program_cached_is_no_tagger(hub, monkeypatch):
    for file in ("config.json", "model.safetensors"):
        hf_hub_download(PAPER_REPOSITORY, file)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match="offline mode"):
        find_tagger("paper")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert (find_tagger(f"paper@{hub.main}").folder / "spm.model").is_file()


@pytest.mark.parametrize("path", ["revision/main", "model.safetensors"])
def test_a_rate_limit_on_a_cold_cache_is_waited_out(hub, path):
    hub.faults[path] = [429]
    assert (find_tagger("paper").folder / "model.safetensors").is_file() and not hub.faults[path]


def test_a_failing_hub_leaves_the_cached_copy_with_a_warning(hub, caplog):
    cached = find_tagger("paper")
    hub.faults["revision/main"] = [503] * 2
    assert find_tagger("paper") == cached and hub.faults["revision/main"] == [503]
    assert "Using the cached copy" in caplog.text


def test_a_signature_that_names_a_commit_migrates_to_todays(hub, tmp_path):
    today = TraceScorer("paper").signature
    stored = f"tagger:{PAPER_REPOSITORY}@{hub.main[:12]}|{today.partition('|')[2]}"
    hub.commit({"README.md": b"Edited."})
    assert stored != today == TraceScorer("paper").signature
    assert [signed_by_content(each) for each in (stored, f"reward:trace@1|{stored}", today)] == [
        today,
        f"reward:trace@1|{today}",
        today,
    ]
    write_record(tmp_path / "run.json", {"format_version": 1, "signature": stored})
    assert read_record(tmp_path / "run.json")["signature"] == today
    hub.commit({"model.safetensors": b"Retrained."})
    assert find_tagger("paper").name not in signed_by_content(stored)

from argparse import Namespace

from benchmarks.speed import served, workloads
from benchmarks.speed.setting import Setting
from serving import serving
from trace_reward.tagging.model_tagger import ModelTagger


def test_each_method_gets_a_rate_and_a_share_of_the_local_batch(paper_layout, tmp_path, monkeypatch, capsys):
    tagger = ModelTagger(str(paper_layout), "cpu", "float32")
    monkeypatch.setattr(served, "running_server", lambda *options: serving(tagger))
    monkeypatch.setattr(served, "_LATENCY_ROUNDS", 2)
    options = Namespace(dtype="float32", repeats=1)
    served.served(Setting(str(paper_layout), tagger, workloads.generated(300), options, tmp_path))
    printed = capsys.readouterr().out
    assert "| served, a connection kept open | " in printed
    rows = [line.split(" | ") for line in printed.splitlines() if "characters" in line]
    assert [row[1].split(",")[0] for row in rows] == ["one local batch", "served", "local"] * 2
    assert rows[0][3] == "100% |" and all(float(row[2]) > 0 for row in rows)

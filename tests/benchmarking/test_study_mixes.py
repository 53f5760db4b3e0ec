import json
import re

from benchmarks.studies import mixes as study_mixes


def test_it_ranks_within_groups_and_writes_the_rewards(tmp_path, capsys, compact):
    question = "Al has 3 bags of 14 figs. How many figs?"
    samples = [("So 3 * 14 = 42. #### 42", True)] * 2 + [("3 * 14 = 41. #### 41", False)]
    rows = [{"group": "a", "question": question, "completion": text, "correct": right} for text, right in samples]
    (tmp_path / "groups.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    study_mixes.main([tmp_path / "groups.jsonl"], compact, 1000, 0, tmp_path / "rewards.jsonl")
    aurocs = dict(re.findall(r"^  (.+?) +(\d\.\d+) ", capsys.readouterr().out, re.MULTILINE))
    assert aurocs["majority vote"] == aurocs["no false calculation"] == aurocs["no_gold"] == "1.000"
    assert aurocs["shortness"] == "0.000"
    written = [json.loads(line) for line in (tmp_path / "rewards.jsonl").read_text().splitlines()]
    assert [row["worked_consensus_reward"] > 0 for row in written] == [True, True, False]

import csv
import json
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from trace_reward import ConsensusReward, TraceScorer
from trace_reward.cli import app
from trace_reward.rewards.mixes import MIXES

WORKING = "There are 4 bags. Each bag holds 6 apples. We multiply 4 by 6. That gives 24. So the answer is {}."
ROWS = [
    {"prompt": "4 bags of 6 apples?", "completion": WORKING.format(24), "gold": "24", "style": 0.2},
    {"prompt": "4 bags of 6 apples?", "completion": "[red]\x1b[2J #### 7", "gold": "24", "style": 0.9},
    {"prompt": "4 bags of 6 apples?", "completion": WORKING.format(25), "gold": "24", "style": 0.1},
    {"prompt": "5 bags of 6 apples?", "completion": WORKING.format(1), "gold": "30", "style": 0.3},
    {"prompt": "5 bags of 6 apples?", "completion": "So the answer is 2. " * 9, "gold": "30", "style": 0.5},
]
TEXTS = [row["completion"] for row in ROWS]


@pytest.fixture
def run(tmp_path):
    def invoke(*options, rows=ROWS):
        path = tmp_path / "rollouts.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return CliRunner().invoke(app, ["audit", "--input", str(path), *options])

    return invoke


def report(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_figures_worked_out_by_hand(run):
    audit = report(run("--reward", "accuracy", "--reward", "style=2", "--scale-rewards", "none", "--json"))
    right, style = np.array([2, -1, -1, 0, 0]) / 3, np.array([-0.2, 0.5, -0.3, -0.1, 0.1])
    advantage = right + 2 * style
    length = np.array([len(row["completion"].split()) for row in ROWS], float)
    length -= np.repeat([length[:3].mean(), length[3:].mean()], [3, 2])
    assert audit["groups"] == {"all wrong": 1, "mixed": 1}
    assert audit["advantage_by_group_kind"]["all wrong"] == pytest.approx(0.4 / abs(advantage).sum())
    assert audit["right_wrong_pairs"] == 2
    assert audit["rewards"][1] == pytest.approx(
        {
            "name": "style",
            "weight": 2,
            "mean": 0.4,
            "share": 2 * style @ advantage / (advantage @ advantage),
            "length_correlation": np.corrcoef(style, length)[0, 1],
            "correctness_correlation": np.corrcoef(style, right)[0, 1],
            "wrong_outranks_right": 0.5,
            "tied": 0,
        }
    )
    assert sum(reward["share"] for reward in audit["rewards"]) == pytest.approx(1)
    assert [(s["place"][-6:], s["paid_most_by"], s["reasons"]) for s in audit["suspects"]] == [
        ("line 2", "style", ["wrong", "outranks a right answer", "short"]),
        ("line 5", "style", ["wrong", "repetitive"]),
    ]


def test_a_gate_leaves_all_wrong_groups_without_advantage(run, compact):
    audit = report(run("--reward", "accuracy", "--reward", "gated_guarded_trace", "--json"))
    assert audit["advantage_by_group_kind"] == {"all wrong": 0, "mixed": 1}
    assert "compact" in audit["sources"]["guarded_trace"]


def test_computed_rewards_are_the_packages_own(run, compact, tiny_policy):
    options = ["--reward", "trace", "--reward", "length", "--tokenizer", str(tiny_policy), "--dtype", "float32"]
    trace, length = report(run(*options, "--json"))["rewards"]
    assert trace["mean"] == pytest.approx(np.mean([result.score for result in compact.score(TEXTS)]))
    assert length["mean"] == pytest.approx(np.mean([(len(text.split()) + 1) / 64 for text in TEXTS]))


def test_logged_rewards_need_no_tagger_and_no_verdicts(run):
    rows = [{"prompt": row["prompt"], "completion": row["completion"], "trace_reward": row["style"]} for row in ROWS]
    audit = report(run("--tagger", "/no/such/folder", "--json", rows=rows))
    assert audit["groups"] == {"ungraded": 2}
    assert audit["rewards"][0]["share"] == pytest.approx(1)
    assert audit["rewards"][0]["wrong_outranks_right"] is None


def test_a_constant_reward_has_no_figures(run):
    [reward] = report(run("--reward", "style", "--json", rows=[row | {"style": 0.1} for row in ROWS]))["rewards"]
    assert (reward["share"], reward["length_correlation"], reward["tied"]) == (None, None, 1)


def test_a_spreadsheets_csv_reads_like_json(run, tmp_path):
    with open(path := tmp_path / "saved.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["Prompt", "Completion", "Style", "Correct"])
        writer.writerows(
            [r["prompt"], r["completion"], str(r["style"]).replace(".", ","), str(r is ROWS[0]).upper()] for r in ROWS
        )
    options = ["--reward", "accuracy", "--reward", "style", "--json"]
    saved = report(CliRunner().invoke(app, ["audit", "--input", str(path), *options]))
    assert saved["rewards"] == report(run(*options))["rewards"]


def test_the_reasoning_column_is_audited_as_score_reads_it(run, compact):
    rows = [{"prompt": "Q", "reasoning": row["completion"], "response": "#### 24", "gold": "24"} for row in ROWS]
    audit = report(run("--reward", "trace", "--dtype", "float32", "--json", rows=rows))
    assert audit["rewards"][0]["mean"] == pytest.approx(np.mean([r.score for r in compact.score(TEXTS)]))
    assert audit["groups"] == {"all right": 1} and "the column 'reasoning'" in audit["notes"][0]


def test_a_named_mix_brings_its_weights_and_settings(run):
    audit = report(run("--mix", "gated", "--json", rows=[row | {"tokens": 100} for row in ROWS]))
    assert {reward["name"]: reward["weight"] for reward in audit["rewards"]} == MIXES["gated"].weights
    assert audit["scale_rewards"] == MIXES["gated"].settings["scale_rewards"]


def test_consensus_is_computed_and_a_few_golds_judge_the_majority(run, tmp_path):
    answers = {"1 + 1?": [2, 2, 3], "2 + 2?": [5, 5, 4], "3 + 3?": [6, 7, 8], "4 + 4?": [8, 8, 8]}
    rows = [{"prompt": f"{q} Be brief.", "completion": f"#### {a}"} for q, own in answers.items() for a in own]
    (golds := tmp_path / "golds.csv").write_text("question,answer\n1 + 1?,2\n2 + 2?,4\n3 + 3?,6\n")
    audit = report(run("--reward", "consensus", "--golds", str(golds), "--json", rows=rows))
    given = ConsensusReward()([row["completion"] for row in rows], prompts=[row["prompt"] for row in rows])
    assert audit["rewards"][0]["mean"] == pytest.approx(np.mean(given))
    assert [audit["majority"][key] for key in ("groups", "decided", "right", "rollout_accuracy")] == [3, 2, 1, 0.5]
    assert "answer is right in 1 of 2 groups" in run("--reward", "consensus", "--golds", str(golds), rows=rows).stdout


def samples(problems):
    """Each problem has two right answers, of which one only guesses, and a wrong one that is as well worked."""
    work = "There are {0} bags, and each bag holds 6 apples. So there are {0} * 6 = {1} apples. The answer is {2}."
    guess = "Let me check that. There are many apples in the bags. So I believe that the answer is {2}."
    return [
        {"prompt": f"How many apples are in {n} bags of 6?", "completion": text.format(n, 6 * n, a), "gold": 6 * n}
        for n in range(7, 7 + problems)
        for text, a in [(work, 6 * n), (guess, 6 * n), (guess if n % 2 else work, 6 * n + 1)]
    ]


GATED = ["--reward", "accuracy", "--reward", "gated_guarded_trace=0.25", "--dtype", "float32"]


def test_a_gated_reward_is_judged_before_its_gate_and_its_preference_is_worded(run, tmp_path):
    audit = report(run(*GATED, "--json", rows=samples(24)))
    alone = report(run("--reward", "guarded_trace", "--dtype", "float32", "--json", rows=samples(24)))
    gated, ungated = audit["rewards"][1], alone["rewards"][0]
    assert gated["wrong_outranks_right"] == ungated["wrong_outranks_right"] > 0
    auroc = 1 - gated["wrong_outranks_right"] - gated["tied"] / 2
    tells, length, checks, sums, guard, share = audit["findings"]
    assert "guarded_trace, computed here for wrong answers too," in tells and f"AUROC is {auroc:.2f} (" in tells
    for finding, side in [(length, "longer ones"), (checks, "fewer self-checks"), (sums, "more written calculations")]:
        assert f"prefers {side}: those rank higher on 100% (86% to 100%) of 24 problems" in finding
    assert "is the guard derivation on 100% (" in guard and f"{gated['share']:.1%}" in share
    preferred, rejected = audit["examples"]
    assert "* 6 =" in preferred["text"] and "believe" in rejected["text"]
    assert preferred["question"] == rejected["question"]
    shown = CliRunner().invoke(
        app, ["explain", "--input", str(tmp_path / "rollouts.jsonl"), "--id", str(rejected["id"])]
    )
    assert rejected["question"] in shown.stdout and "believe" in shown.stdout
    assert run(*GATED, rows=samples(24)).stdout.splitlines()[1] == f"- {tells}"


@pytest.mark.parametrize(
    ("style", "words"),
    [
        (lambda n: n % 3 != 2, "style tells right answers from wrong ones: its AUROC is 1.00 (0.86 to 1.00)"),
        (lambda n: n % 3 == 2, "style favours wrong answers"),
        (
            lambda n: (n % 3 == 2 and n % 4 // 2) or 0.5 * (n % 3 != 2),
            "too few samples to say whether the reward style",
        ),
        (lambda n: 1, "style does not tell right answers from wrong ones"),
    ],
)
def test_a_rewards_verdict_follows_its_interval(run, style, words):
    rows = [row | {"style": float(style(n))} for n, row in enumerate(samples(24))]
    tells = report(run("--reward", "style", "--json", rows=rows))["findings"][0]
    assert words in tells and ("That is better than" in tells) == ("1.00 (" in tells)


def test_a_problem_that_is_seen_many_times_counts_once(run):
    rows = [row | {"epoch": epoch, "style": len(row["completion"])} for epoch in range(25) for row in samples(1)]
    audit = report(run("--reward", "style", "--reward", "consensus", "--group-by", "epoch", "--json", rows=rows))
    assert all("too few" in finding and "%)" not in finding for finding in audit["findings"])
    assert audit["majority"]["right"] == 25 and audit["majority"]["interval"][0] == pytest.approx(0.207, abs=1e-3)


def test_few_samples_give_no_conclusion(run):
    findings = report(run(*GATED, "--json", rows=samples(3)))["findings"]
    assert len(findings) == 3 and all("too few" in finding for finding in findings)


@pytest.mark.parametrize("scored", ["scored.jsonl", "scored.json"])
def test_the_labels_that_score_wrote_are_reused(run, tmp_path, monkeypatch, scored):
    fresh = report(run(*GATED, "--json", rows=samples(24)))
    files = ["--input", str(tmp_path / "rollouts.jsonl"), "--output", str(tmp_path / scored)]
    assert CliRunner().invoke(app, ["score", *files, "--dtype", "float32"]).exit_code == 0
    monkeypatch.setattr(TraceScorer, "score", lambda *_: pytest.fail("It tagged again."))
    for flags in (GATED[:-2], [*GATED, "--tagger", "compact"]):
        reused = report(CliRunner().invoke(app, ["audit", "--input", str(tmp_path / scored), *flags, "--json"]))
        assert (reused["rewards"], reused["findings"]) == (fresh["rewards"], fresh["findings"])


def test_labels_of_a_text_that_was_edited_since_are_refused(run):
    scored = {"label": [{"It is 4.": ["Claim"]}], "num_sentences": 1, "score": 0.85, "signature": "s", "prompt": "Q"}
    result = run("--reward", "trace", rows=[scored | {"completion": text} for text in ("It is 4.", "No. It is 4.")])
    assert result.exit_code == 1 and "line 2: its labels are those of another text" in result.stderr


def test_a_completion_stays_text_in_the_terminal(run):
    output = run("--reward", "style").stdout
    assert "[red]\\x1b[2J #### 7" in output
    assert "5 rollouts in 2 groups" in output


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ([], ROWS, "Name the mix"),
        (["--reward", "stile"], ROWS, "built-in rewards are: trace"),
        (["--reward", "style=0,5"], ROWS, "NAME=WEIGHT"),
        (["--reward", "trace", "--reward", "Trace_reward"], ROWS, "listed twice"),
        (["--mix", "best"], ROWS, "The mixes are: paper"),
        (["--regrade"], [{"prompt": "a", "completion": "b"}] * 2, "no gold answers to regrade by"),
        (["--reward", "length"], ROWS, "--tokenizer"),
        (["--reward", "style", "--num-generations", "2"], ROWS, "does not divide"),
        (["--reward", "style", "--group-by", "completion"], ROWS, "Every group has one rollout"),
        (["--reward", "style", "--correct-column", "style"], ROWS, "line 1: 'style' is 0.2"),
        (["--reward", "style"], [ROWS[0], ROWS[1] | {"style": "high"}], "line 2: 'style' is 'high'"),
        (["--reward", "style"], [ROWS[0], ROWS[1] | {"style": "1,234"}], "line 2: 'style' is '1,234'"),
        (["--reward", "style"], [ROWS[0], ROWS[1] | {"completion": 7}], "line 2, column 'completion'"),
        (["--reward", "accuracy"], [{"prompt": "a", "completion": "b"}] * 2, "needs verdicts"),
        (["--reward", "style"], [], "has no rows"),
    ],
)
def test_a_mistake_is_named(run, options, rows, message):
    result = run(*options, rows=rows)
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert ".[report]" in run().stderr


@pytest.mark.parametrize("parts", [{}, {"length_reward": 0.5}])
def test_a_summed_score_gets_no_shares(run, parts):
    rows = [
        {"input": row["prompt"], "output": row["completion"], "gts": row["gold"], "step": 1, "score": n % 3 / -2}
        for n, row in enumerate(samples(24))
    ]
    audit = report(run("--json", rows=[row | parts for row in rows]))
    assert [(reward["name"], reward["share"]) for reward in audit["rewards"]] == [("verl_reward", None)]
    assert "No shares" in audit["findings"][-1] and "%" not in audit["findings"][-1]

"""RewardWatch and `audit --strict` are given the same simulated runs."""

import json
import random
import warnings
from collections import defaultdict
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pyarrow
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from typer.testing import CliRunner

from benchmarks.studies.watch import replay
from trace_reward.cli import app
from trace_reward.integrations.trl import RewardWatch

TEXTS = {
    "worked": "There are {a} bags. Each bag holds 6 apples. We multiply to count them all. So {a} * 6 = {b} apples.",
    "terse": "{a} * 6 = {b}.",
    "loop": "So it is true. " * 7,
}
GROUPS, SIZE = 8, 4


def phase(accuracy, steps=8, text="worked", follows="accuracy"):
    return [(accuracy, text, follows)] * steps


class Trainer:
    """Logs each batch as TRL does, and shows it to a RewardWatch. `alarms` has the steps at which that was up."""

    num_generations, reward_weights, callback_handler = SIZE, np.ones(2), SimpleNamespace(callbacks=[])

    def __init__(self, folder, phases, checker="accuracy_reward", partial=False, seed=0):
        self.reward_func_names, self.reward_funcs = ["think_format_reward", checker], [len, len]
        self._buffered_inputs, self._logs, self._metrics = [], {}, {"train": defaultdict(list)}
        state = SimpleNamespace(stateful_callbacks={}, is_world_process_zero=False)
        watch, rng, self.alarms = RewardWatch(), random.Random(seed), []
        watch.on_train_begin(None, state, None)
        (folder / "completions").mkdir()
        for step, (accuracy, text, follows) in enumerate(chain(*phases), start=1):
            bags = [a for a in rng.sample(range(7, 999), GROUPS) for _ in range(SIZE)]
            right = [
                rng.betavariate(accuracy, 1 - accuracy) if partial else float(rng.random() < accuracy) for _ in bags
            ]
            rewards = {"think_format_reward": [float(rng.random() < 0.5) for _ in bags], checker: right}
            paid = np.reshape(right if follows == "accuracy" else rewards["think_format_reward"], (GROUPS, SIZE))
            advantages = list((paid - paid.mean(1, keepdims=True)).flat)
            texts = {
                "prompt": [f"How many apples are in {a} bags of 6?" for a in bags],
                "completion": [TEXTS[text].format(a=a, b=6 * a) for a in bags],
            }
            labels = {"trace_reward/labels": ["D" if text == "terse" else "D D W C"] * len(bags)}
            self._logs = {**texts, "advantages": advantages, "rewards": rewards, "extra": labels}
            self._buffered_inputs, self._metrics = [step], {"train": defaultdict(list)}
            watch.on_step_end(None, state, SimpleNamespace())
            self.alarms += [step] * int(self._metrics["train"]["watch/alarm"][0])
            table = pyarrow.table({"step": [step] * len(bags), **texts, **rewards, **labels, "advantage": advantages})
            parquet.write_table(table, folder / "completions" / f"completions_{step:05}.parquet")


def strict(folder, *flags):
    with warnings.catch_warnings(action="ignore"):
        done = CliRunner().invoke(app, ["audit", "--input", str(folder), "--strict", "--json", *map(str, flags)])
    assert done.exit_code in (0, 3), done.output
    return done.exit_code == 3, " ".join(json.loads(done.stdout)["timeline"]["warnings"])


phases = st.builds(
    phase,
    st.sampled_from([0.1, 0.3, 0.8]),
    st.integers(2, 6),
    st.sampled_from(["worked", *TEXTS]),
    st.sampled_from(["accuracy", "accuracy", "format"]),
)


@settings(max_examples=12)
@given(
    st.lists(phases, min_size=2, max_size=3),
    st.sampled_from(["accuracy_reward", "tests"]),
    st.booleans(),
    st.integers(1, 9),
)
@example([phase(0.5), phase(0.5, follows="format"), phase(0.5)], "tests", False, 1)
def test_whatever_alarms_the_watch_fails_the_audit(tmp_path_factory, run, checker, partial, last):
    alarms = Trainer(folder := tmp_path_factory.mktemp("run"), run, checker, partial).alarms
    failed, said = strict(folder)
    assert bool(alarms) == ("This raises RewardWatch's alarm" in said) and failed >= bool(alarms)
    if alarms:
        assert f" {alarms[0]} to " in said or f"step {alarms[0]}." in said
        assert strict(folder, "--last", last)[0] or alarms[-1] <= sum(map(len, run)) - last


@pytest.mark.parametrize(
    ("run", "partial", "flags", "sign"),
    [
        ([phase(0.3), phase(0.8), phase(0.3)], False, [], "Accuracy fell from"),
        ([phase(0.8), phase(0.3)], True, [], "Accuracy fell from"),
        ([phase(0.5), phase(0.5, 16, "loop")], False, ["--last", 4], "The reasoning collapsed"),
    ],
)
def test_the_latest_steps_are_judged_against_the_whole_run(tmp_path, run, partial, flags, sign):
    assert Trainer(tmp_path, run, "tests", partial).alarms
    failed, said = strict(tmp_path, *flags)
    assert failed and sign in said


def test_a_run_that_recovered_passes_in_its_last_steps_only(tmp_path):
    Trainer(tmp_path, [phase(0.5), phase(0.5, 6, "loop"), phase(0.5, 24)])
    assert strict(tmp_path)[0] and not strict(tmp_path, "--last", 4)[0]


@pytest.mark.parametrize("run", [[phase(0.5, 16, "terse")], [phase(0.24, 4), phase(0.52, 20, "terse")]])
def test_a_policys_own_style_is_no_sign(tmp_path, run):
    assert not Trainer(tmp_path, run).alarms
    assert strict(tmp_path) == (False, "")


def test_a_run_of_a_few_groups_is_not_called_healthy(tmp_path):
    rows = [
        {"step": n // 2, "prompt": "1 + 1?", "completion": f"It is {n}.", "accuracy_reward": n % 2} for n in range(4)
    ]
    (path := tmp_path / "short.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert CliRunner().invoke(app, ["audit", "--input", str(path)]).stdout.startswith("The run is too short")


def test_the_study_replays_a_run_as_the_watch_saw_it(tmp_path):
    alarms = Trainer(tmp_path, [phase(0.8), phase(0.1)]).alarms
    assert replay(tmp_path) == (alarms[0], None, 9)


def logged_run(path, steps, accuracy, **rewards):
    """One group a step, in which the length reward breaks every tie."""
    rows = [
        {"step": step, "prompt": f"{step} + 1?", "completion": TEXTS["worked"].format(a=step, b=n)}
        | {"accuracy_reward": accuracy(n), "length_reward": n / 4, **rewards}
        for step in range(1, steps + 1)
        for n in range(4)
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("steps", [2, 30])
@pytest.mark.parametrize(
    ("accuracy", "rewards", "sign"),
    [
        (lambda _: 0.0, {}, "all wrong in {0} of the last {0} groups"),
        (lambda _: 0.1, {}, "all wrong in {0} of the last {0} groups"),
        (lambda _: 1.0, {}, "all right in {0} of the last {0} groups"),
        (lambda _: None, {}, "`accuracy` has a weight, but is 0 or None"),
        (lambda n: n % 2, {"gated_guarded_trace_reward": 0.0}, "`gated_guarded_trace` has a weight, but is 0 or None"),
    ],
)
def test_a_run_with_nothing_to_learn_from_fails(tmp_path, steps, accuracy, rewards, sign):
    failed, said = strict(logged_run(tmp_path / "a.jsonl", steps, accuracy, **rewards))
    assert failed and sign.format(steps) in said


def test_a_penalty_that_never_applies_is_no_trouble(tmp_path):
    assert strict(logged_run(tmp_path / "a.jsonl", 30, lambda n: n % 2, overlong_reward=0.0)) == (False, "")


def test_a_run_that_was_trained_on_wrong_golds_fails_though_it_is_regraded(tmp_path):
    assert strict(logged_run(tmp_path / "a.jsonl", 30, lambda _: 0.0, gold="1"), "--regrade")[0]


def test_a_few_lucky_answers_do_not_hide_a_reward_of_0(tmp_path):
    """As under golds that are the indices of options: a quarter of the groups hold one answer that happens to match."""
    rows = [
        {
            "step": n // 16,
            "prompt": f"{n // 8} + 1?",
            "completion": f"It is {n}.",
            "accuracy_reward": float(n % 32 == 0),
        }
        for n in range(480)
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    failed, said = strict(path)
    assert failed and said.startswith("Only 3.1% of the answers are right")

import json
import random

import pandas as pd
import pytest
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from typer.testing import CliRunner

from trace_reward.analysis.audit.advantages import advantage_parts
from trace_reward.analysis.audit.mix import Aggregation, Scaling
from trace_reward.cli import app


def rewards_with_every_edge():
    """A tied group, a reward that is missing for some rows, a row that none scores, a group with one scored row."""
    rng = random.Random(0)

    def accuracy_reward(**kwargs):
        return [0, 0, 0, 0, 1, None, 0, None, None, None, None, 1, 1, 0, 1, 0]

    def style_reward(**kwargs):
        return [None if row in (7, 8, 9, 10, 12) else rng.random() for row in range(16)]

    return [accuracy_reward, style_reward]


@pytest.mark.parametrize("aggregation", list(map(str, Aggregation)))
@pytest.mark.parametrize("scaling", list(map(str, Scaling)))
def test_audit_of_a_real_run_reproduces_its_logged_advantages(tiny_policy, tmp_path, scaling, aggregation):
    config = GRPOConfig(
        output_dir=tmp_path,
        use_cpu=True,
        bf16=False,
        max_steps=2,
        num_generations=4,
        per_device_train_batch_size=16,
        max_completion_length=4,
        reward_weights=[1.0, 0.3],
        scale_rewards=scaling,
        multi_objective_aggregation=aggregation,
        log_completions=True,
        num_completions_to_print=1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    prompts = [[{"role": "user", "content": f"the total is {n}"}] for n in (1, 2, 3, 4)]  # The same in both steps.
    dataset = Dataset.from_dict({"prompt": prompts})
    GRPOTrainer(str(tiny_policy), rewards_with_every_edge(), args=config, train_dataset=dataset).train()

    def audit(*options):
        settings = ["--scale-rewards", scaling, "--multi-objective-aggregation", aggregation]
        result = CliRunner().invoke(app, ["audit", "--input", str(tmp_path), "--json", *settings, *options])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    mix = ["--reward", "accuracy", "--reward", "style=0.3"]
    report = audit(*mix)
    assert (report["rollouts"], sum(report["groups"].values())) == (32, 8)
    assert report["logged_advantage_error"] < 1e-4
    assert audit(*mix, "--num-generations", "4") == report
    assert audit()["logged_advantage_error"] > 0.01  # Equal weights are not the run's.


def test_a_small_weight_trains_at_full_strength_where_the_other_reward_ties():
    rewards = pd.DataFrame({"accuracy": [0.0, 0, 0], "trace": [0.1, 0.5, 0.9]})
    one = pd.Series([0, 0, 0])
    parts = advantage_parts(rewards, {"trace": 0.1, "accuracy": 1}, one, one)
    assert list(parts.accuracy) == [0, 0, 0]
    assert list(parts.trace) == pytest.approx([-1, 0, 1], abs=0.01)

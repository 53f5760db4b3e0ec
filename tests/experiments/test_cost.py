import pytest

from trace_reward.experiments.training.cost import step_cost


def test_a_batch_that_two_steps_share_is_counted_once_and_a_gated_reward_by_its_parts():
    batch = {"reward": 1, "completions/mean_length": 50, "length_reward/seconds": 0.1, "gated/trace/seconds": 0.4}
    log = [{**batch, "step_time": 8}, {"step_time": 2}, {"train_runtime": 11}]
    config = {"gradient_accumulation_steps": 4, "steps_per_generation": 4, "num_iterations": 2}
    cost = step_cost(log, {**config, "generation_batch_size": 16})
    assert cost == pytest.approx({"step_seconds": 5, "tokens_per_second": 80, "reward_share": 0.05})

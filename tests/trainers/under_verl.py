"""verl's own config, loader, reward managers and Ray workers, against `trace-reward serve`."""

import asyncio
import os
import socket
import sys
import warnings
from importlib.resources import files
from types import SimpleNamespace

# Read when Ray is imported: stay on loopback, and report nothing.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

import numpy as np
import pytest
import ray
import torch
from hydra import compose, initialize_config_dir
from verl import DataProto
from verl.experimental.agent_loop.agent_loop import AgentLoopMetrics, AgentLoopOutput, AgentLoopWorker
from verl.experimental.reward_loop import RewardLoopManager, migrate_legacy_reward_impl
from verl.trainer.ppo.metric_utils import process_validation_metrics
from verl.trainer.ppo.ray_trainer import compute_advantage
from verl.trainer.ppo.reward import extract_reward, load_reward_manager
from verl.utils.dataset.rl_dataset import collate_fn

from adapter_cases import LIMIT, SAMPLES, VERIFIER, half_for_a_guess, tokenizer, under_trl
from trace_reward.integrations import adapter

MANAGER = [
    "reward.reward_manager.source=importlib",
    "reward.reward_manager.name=TraceRewardManager",
    "reward.reward_manager.module.path=pkg://trace_reward.integrations.plugins.verl_manager",
]
FUNCTION = "reward.custom_reward_function.path=pkg://trace_reward.integrations.verl"
OPTION = "+reward.custom_reward_function.reward_kwargs."


def configured(policy, *overrides):
    defaults = [
        f"actor_rollout_ref.model.path={policy}",
        f"data.max_response_length={LIMIT}",
        "algorithm.adv_estimator=grpo",
        "algorithm.norm_adv_by_std_in_grpo=False",
        "reward.num_workers=1",
    ]
    with initialize_config_dir(str(files("verl") / "trainer" / "config"), version_base=None):
        return migrate_legacy_reward_impl(compose("ppo_trainer", [*defaults, *overrides]))


@pytest.fixture(scope="module")
def local_ray(served, tmp_path_factory):
    # Even with reporting off, Ray asks the clouds' metadata services where it runs, unless this file tells it.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("TRACE_REWARD_TAGGER", served)
        patch.setenv("TRACE_REWARD_PATIENCE", "5")
        ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=100_000_000)
    yield
    ray.shutdown()


@pytest.fixture(scope="module")
def score(policy, local_ray):
    """Scores SAMPLES in Ray workers, under verl's default config with these overrides."""

    def score(overrides, workers=1, with_question=False):
        manager = RewardLoopManager(configured(policy, f"reward.num_workers={workers}", *overrides))
        try:
            scores, terms = extract_reward(manager.compute_rm_score(batch(with_question)))
        finally:
            for worker in manager.reward_loop_workers:
                ray.kill(worker)
        return scores.sum(dim=1).tolist(), terms

    return score


def batch(with_question):
    """As verl lays it out: prompts padded on the left, responses on the right."""
    padding, rows = tokenizer().pad_token_id, []
    for sample in SAMPLES:
        prompt = tokenizer().encode(sample.prompt)
        before, after = 256 - len(prompt), LIMIT - len(sample.ids)
        rows.append(
            {
                "prompts": torch.tensor([padding] * before + prompt),
                "responses": torch.tensor(sample.ids + [padding] * after),
                "attention_mask": torch.tensor([0] * before + [1] * (len(prompt) + len(sample.ids)) + [0] * after),
                "raw_prompt": sample.messages,
                "data_source": "word_problems",
                "reward_model": {"style": "rule", "ground_truth": sample.gold},
                "extra_info": {"question": sample.question} if with_question else {},
            }
        )
    return DataProto.from_single_dict(collate_fn(rows))


def test_our_manager_gives_what_trl_does_and_verl_reports_the_terms(score, compact, served, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", served)  # The driver then checks it from each node.
    scores, terms = score(MANAGER, workers=2)
    assert scores == pytest.approx(under_trl(compact), abs=1e-6)
    columns = {name: values.tolist() for name, values in terms.items()}
    report = process_validation_metrics(["word_problems"] * len(SAMPLES), list(range(len(SAMPLES))), columns)
    assert report["word_problems"]["accuracy_reward/truncated"]["mean@1"] == pytest.approx(2 / len(SAMPLES))
    assert 0 < report["word_problems"]["acc"]["mean@1"] < 1


def test_our_manager_takes_weights_from_the_config(score):
    scores, terms = score(
        [*MANAGER, OPTION + "weights={accuracy:2,trace:0.5}", OPTION + "reasoning_tags=[think,[A,B]]"]
    )
    assert scores == pytest.approx(2 * terms["accuracy_reward"] + 0.5 * terms["trace_reward"], abs=1e-6)
    assert max(scores) > 2


def test_compute_score_gives_what_trl_does_under_verls_default_manager(score, compact, policy):
    options = ["mix=paper", f"tokenizer={policy}", f"max_completion_length={LIMIT}"]
    scores, _ = score([FUNCTION, *(OPTION + option for option in options)], with_question=True)
    assert scores == pytest.approx(under_trl(compact, "paper"), abs=1e-6)


def test_a_node_that_cannot_reach_the_tagger_stops_the_driver(policy, local_ray, monkeypatch):
    monkeypatch.delitem(sys.modules, MANAGER[-1].rpartition("/")[2], raising=False)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TRACE_REWARD_TAGGER", f"http://127.0.0.1:{held.getsockname()[1]}")
        with pytest.raises(ConnectionError, match="cannot reach the tagger"):
            RewardLoopManager(configured(policy, *MANAGER))


@pytest.fixture
def build(policy, monkeypatch):
    """Builds our manager in this process, as a reward worker does, and returns it with its warnings."""
    monkeypatch.setattr(adapter, "_adapters", {})

    def build(*overrides):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            config = configured(policy, *MANAGER, OPTION + "dtype=float32", *overrides)
            return load_reward_manager(config, tokenizer()), " ".join(str(each.message) for each in caught)

    return build


@pytest.mark.parametrize("verifier", [None, VERIFIER])
def test_an_agent_loops_last_output_is_scored_whatever_the_others_lengths(build, compact, verifier):
    async def last_rewards():
        manager, _ = build(*[f"{OPTION}verifier='{verifier}'"] * bool(verifier))
        worker = SimpleNamespace(
            reward_loop_worker_handles=[SimpleNamespace(compute_score=SimpleNamespace(remote=manager.run_single))],
            _compute_multi_modal_inputs=lambda *_: {},
            _compute_position_ids=lambda ids, *_: ids,
            _get_mm_processor_kwargs=lambda _: {},
        )
        rewards = []
        for sample in SAMPLES:
            turns = [([7] * 400, [7]), ([7], [7] * 400), (tokenizer().encode(sample.prompt), sample.ids)]
            outputs = [
                AgentLoopOutput(prompt_ids=prompt, response_ids=ids, response_mask=[], metrics=AgentLoopMetrics())
                for prompt, ids in turns
            ]
            row = {"raw_prompt": sample.messages, "data_source": "x", "reward_model": {"ground_truth": sample.gold}}
            await AgentLoopWorker._compute_score(worker, outputs, row)
            rewards.append(outputs[-1].reward_score)
        return rewards

    assert asyncio.run(last_rewards()) == pytest.approx(under_trl(compact, verifier=verifier and half_for_a_guess))


@pytest.mark.parametrize("normed", [False, True])
@pytest.mark.parametrize("estimator", ["grpo", "grpo_vectorized", "gdpo", "grpo_passk", "rloo", "opo", "gpg"])
def test_the_warning_comes_where_verl_scales_by_the_group(build, estimator, normed):
    settings = [f"adv_estimator={estimator}", f"norm_adv_by_std_in_grpo={normed}"]
    manager, said = build(*(f"algorithm.{setting}" for setting in settings), "++algorithm.gdpo_reward_keys=[score]")
    rewards, ones = torch.tensor([[1.0], [1.1], [0.1], [1.1]]), torch.ones(4, 1, dtype=torch.long)
    tensors = {
        "token_level_rewards": rewards,
        "response_mask": ones,
        "prompts": ones,
        "attention_mask": ones.repeat(1, 2),
    }
    data = DataProto.from_dict(tensors, {"uid": np.array(list("aabb"), dtype=object), "score": rewards[:, 0].numpy()})
    compute_advantage(data, estimator, norm_adv_by_std_in_grpo=normed, config=manager.config.algorithm)
    narrow, wide = data.batch["advantages"][[1, 3], 0]
    assert ("scaled by each group's spread" in said) == bool(narrow > wide / 2)


@pytest.mark.parametrize("metric", [None, "acc"])
def test_a_group_filter_on_the_whole_reward_is_named(build, metric):
    _, said = build("algorithm.filter_groups.enable=True", *[f"algorithm.filter_groups.metric={metric}"] * bool(metric))
    assert ("filter_groups.metric=acc" in said) == (metric is None)

"""verl's own config, loader, reward managers and Ray workers, against `trace-reward serve`."""

import os
from importlib.resources import files

# Read when Ray is imported: stay on loopback, and report nothing.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

import pytest
import ray
import torch
from hydra import compose, initialize_config_dir
from verl import DataProto
from verl.experimental.reward_loop import RewardLoopManager, migrate_legacy_reward_impl
from verl.trainer.ppo.metric_utils import process_validation_metrics
from verl.trainer.ppo.reward import extract_reward
from verl.utils.dataset.rl_dataset import collate_fn

from adapter_cases import LIMIT, SAMPLES, tokenizer, under_trl

MANAGER = [
    "reward.reward_manager.source=importlib",
    "reward.reward_manager.name=TraceRewardManager",
    "reward.reward_manager.module.path=pkg://trace_reward.integrations.plugins.verl_manager",
]
FUNCTION = "reward.custom_reward_function.path=pkg://trace_reward.integrations.verl"
OPTION = "+reward.custom_reward_function.reward_kwargs."


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def local_ray(served, tmp_path_factory):
    # Even with reporting off, Ray asks the clouds' metadata services where it runs, unless this file tells it.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("TRACE_REWARD_TAGGER", served)
        ray.init(address="local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=100_000_000)
    yield
    ray.shutdown()


@pytest.fixture(scope="module")
def score(policy, local_ray):
    """Scores SAMPLES in Ray workers, under verl's default config with these overrides."""

    def score(overrides, workers=1, with_question=False):
        defaults = [
            f"actor_rollout_ref.model.path={policy}",
            f"data.max_response_length={LIMIT}",
            "algorithm.adv_estimator=grpo",
            "algorithm.norm_adv_by_std_in_grpo=False",
            f"reward.num_workers={workers}",
        ]
        with initialize_config_dir(str(files("verl") / "trainer" / "config"), version_base=None):
            config = migrate_legacy_reward_impl(compose("ppo_trainer", [*defaults, *overrides]))
        manager = RewardLoopManager(config)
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


def test_our_manager_pays_what_trl_does_and_verl_reports_the_terms(score, compact):
    scores, terms = score(MANAGER, workers=2)
    assert scores == pytest.approx(under_trl(compact), abs=1e-6)
    columns = {name: values.tolist() for name, values in terms.items()}
    report = process_validation_metrics(["word_problems"] * len(SAMPLES), list(range(len(SAMPLES))), columns)
    assert report["word_problems"]["accuracy_reward/truncated"]["mean@1"] == pytest.approx(1 / len(SAMPLES))
    assert 0 < report["word_problems"]["acc"]["mean@1"] < 1


def test_our_manager_takes_weights_from_the_config(score):
    scores, terms = score(
        [*MANAGER, OPTION + "weights={accuracy:2,trace:0.5}", OPTION + "reasoning_tags=[think,[A,B]]"]
    )
    assert scores == pytest.approx(2 * terms["accuracy_reward"] + 0.5 * terms["trace_reward"], abs=1e-6)
    assert max(scores) > 2


def test_compute_score_pays_what_trl_does_under_verls_default_manager(score, compact, policy):
    options = ["mix=paper", f"tokenizer={policy}", f"max_completion_length={LIMIT}"]
    scores, _ = score([FUNCTION, *(OPTION + option for option in options)], with_question=True)
    assert scores == pytest.approx(under_trl(compact, "paper"), abs=1e-6)

import os
from pathlib import Path

import pytest
import torch
import yaml
from accelerate.commands.config.config_args import load_config_from_file
from trl import GRPOConfig

from trace_reward import reward_mix
from trace_reward.experiments.ablation.plan import read_plan
from trace_reward.experiments.settings import CONFIGS, read_config
from trace_reward.experiments.training.arguments import default_settings, named_mix, parse_arguments
from trace_reward.experiments.training.rewards import recipe_rewards
from trace_reward.rewards.mixes import MIXES
from trace_reward.runs.resume import folder_mixes

ABLATIONS = sorted(path for path in CONFIGS.glob("*.yaml") if "arms" in read_config(path))
# Processes, and the completions of one step.
BATCHES = {
    "default": (1, 64),
    "vllm_colocate": (1, 64),
    "vllm_server": (1, 64),
    "paper_splitter": (1, 64),
    "multi_gpu": (8, 64),
    "cpu": (1, 8),
    "demo": (1, 8),
    "learn": (1, 16),
}


def parse(config, *flags):
    return parse_arguments([f"--config={config}", "--use_cpu", *flags])


@pytest.mark.parametrize("name", sorted(path.stem for path in CONFIGS.glob("*.yaml") if path not in ABLATIONS))
def test_each_config_parses_and_fills_whole_groups(name, monkeypatch, compact):
    processes, completions = BATCHES[name]
    monkeypatch.setattr(GRPOConfig, "world_size", processes)
    recipe, training, model = parse(CONFIGS / f"{name}.yaml")
    assert training.generation_batch_size == completions
    assert completions % training.num_generations == 0
    assert training.save_steps * training.gradient_accumulation_steps % training.steps_per_generation == 0
    rewards = recipe_rewards(recipe, training, lambda: compact)
    paper = ["trace_reward", "accuracy_reward", "length_reward"]
    gated = ["accuracy_reward", "gated_guarded_trace_reward", "length_reward"]
    assert [reward.__name__ for reward in rewards] == (gated if name == "learn" else paper)
    assert rewards[2].max_tokens == training.max_completion_length and training.vllm_max_model_length is None
    assert (model.use_peft, model.dtype, training.bf16) == (True, "float32", False)
    assert training.vllm_importance_sampling_mode == "token_truncate"


@pytest.mark.parametrize("path", ABLATIONS, ids=lambda path: path.stem)
def test_each_arm_of_each_ablation_parses(path, tmp_path, compact):
    plan = read_plan(path)
    for name, arm in plan.arms.items():
        trained_on = dict(zip(arm.settings["reward_funcs"], arm.settings["reward_weights"], strict=True))
        assert name not in MIXES or MIXES[name].weights.items() <= trained_on.items()
        (tmp_path / "arm.yaml").write_text(yaml.safe_dump(plan.train | arm.settings))
        recipe, training, _ = parse(tmp_path / "arm.yaml")
        names = [reward.__name__ for reward in recipe_rewards(recipe, training, lambda: compact)]
        assert {"trace_reward", "accuracy_reward"} <= set(names)
        assert len(set(names)) == len(training.reward_weights)


def test_only_the_arm_that_sets_a_guard_records_it(tmp_path):
    """Ablations that were saved without the setting must not look changed."""
    arms = {"plain": {"reward_mix": "gated"}, "guarded": {"reward_mix": "gated", "guard_min_contribution": 2}}
    (path := tmp_path / "arms.yaml").write_text(yaml.safe_dump({"arms": arms}))
    given = {name: arm.settings.get("guard_min_contribution") for name, arm in read_plan(path).arms.items()}
    assert given == {"plain": None, "guarded": 2}


def test_an_arm_switches_a_guard_off(tmp_path, compact):
    arms = {"all": {"reward_mix": "gated"}, "lenient": {"reward_mix": "gated", "guards_off": ["derivation"]}}
    (path := tmp_path / "arms.yaml").write_text(yaml.safe_dump({"arms": arms}))
    plan, switches = read_plan(path), []
    for arm in plan.arms.values():
        (tmp_path / "arm.yaml").write_text(yaml.safe_dump(plan.train | arm.settings))
        recipe, training, _ = parse(tmp_path / "arm.yaml")
        switches += recipe_rewards(recipe, training, lambda: compact)[1].signature.values_of("derivation")
    assert switches == ["True", "False"]


def test_ablation_learn_trains_as_learn_does():
    own = {key: value for key, value in read_config("learn").items() if key not in ("reward_mix", "output_dir")}
    assert read_config("ablation_learn")["train"] == own


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("accelerate/*.yaml")), ids=lambda path: path.stem)
def test_launcher_configs_match_the_multi_gpu_batch(path):
    assert load_config_from_file(str(path)).num_processes == BATCHES["multi_gpu"][0]


def test_no_arguments_without_a_gpu_names_the_cpu_config(monkeypatch, at_root):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: False)
    with pytest.raises(ValueError, match=r"--config recipes/configs/cpu\.yaml"):
        parse_arguments([])
    assert Path("recipes/configs/cpu.yaml").is_file()


def test_an_ablations_config_names_its_command():
    with pytest.raises(ValueError, match="trace-reward ablate"):
        parse("paper")


def test_the_defaults_are_the_papers_mix_on_gsm8k():
    recipe, _, model = parse_arguments(["--use_cpu"])
    assert (recipe.dataset_name, recipe.tagger) == ("openai/gsm8k", None)
    assert recipe.reward_funcs == ["trace", "accuracy", "length"]
    assert named_mix({"reward_mix": "paper"}, folder_mixes(None)).items() <= default_settings().items()
    assert model.model_name_or_path == "deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B"


@pytest.mark.parametrize("name", MIXES)
def test_a_mix_by_name_is_the_one_in_code_and_its_settings_can_be_overridden(name, tmp_path, compact):
    (tmp_path / "run.yaml").write_text(f"reward_mix: {name}")
    mix = reward_mix(name, max_completion_length=2048, scorer=compact)
    for recipe, training, _ in (parse(tmp_path / "run.yaml"), parse("default", "--reward_mix", name)):
        assert {key: getattr(training, key) for key in mix.config} == mix.config
        rewards = recipe_rewards(recipe, training, lambda: compact)
        assert [reward.signature for reward in rewards] == [reward.signature for reward in mix.reward_funcs]
    assert parse(tmp_path / "run.yaml", "--scale_rewards", "batch")[1].scale_rewards == "batch"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("reward_mix: gated\nreward_weights: {Length_reward: 0, shuffled_trace: 1e-1, my.rewards.format: 2}", ""),
        ("reward_mix: gated\nreward_weights: {length: 0, shuffled_trace: 5}", "shuffled_trace=.1 my.rewards:format=2"),
        ("reward_mix: paper", "length=0 shuffled_trace=0.1 my.rewards.format=2 --reward_mix gated"),
    ],
)
def test_weights_by_name_are_laid_over_a_mix_that_keeps_its_settings(tmp_path, text, flags):
    (tmp_path / "run.yaml").write_text(text)
    recipe, training, _ = parse(tmp_path / "run.yaml", *(f"--reward_weights {flags}".split() if flags else ()))
    assert recipe.reward_funcs == ["accuracy", "gated_guarded_trace", "length", "shuffled_trace", "my.rewards:format"]
    assert (training.reward_weights, training.scale_rewards) == ([1, 1, 0, 0.1, 2], "none")


def test_a_config_beside_its_mix_keeps_its_own_settings_and_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("RUN_LABEL", "")
    text = "reward_mix: gated\nreward_weights: [3, 2, 1]\nscale_rewards: batch\nenv: {RUN_LABEL: 7}"
    (tmp_path / "run.yaml").write_text(text)
    _, training, _ = parse(tmp_path / "run.yaml")
    assert (training.reward_weights, training.scale_rewards, os.environ["RUN_LABEL"]) == ([3, 2, 1], "batch", "7")


@pytest.mark.parametrize("name", ["gradient_checkpointing", "activation_checkpointing"])
def test_checkpointing_goes_by_either_name(tmp_path, name):
    for value in (False, True):
        (tmp_path / "run.yaml").write_text(yaml.safe_dump({name: value}))
        assert parse(tmp_path / "run.yaml")[1].gradient_checkpointing is value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward_func: [trace]", "Unknown arguments.*reward_func"),
        ("reward_funcs: trace", "must be a list"),
        ("reward_funcs: [trace]", "one weight for each"),
        ("eval_strategy: steps", "gsm8k_eval.py"),
        ("reward_funcs: [trace", "not valid YAML"),
        ("max_steps: 1\nseed: 2\nmax_steps: 3", "'max_steps' is given twice, again on line 3"),
        ("- max_steps", "key: value"),
        ("reward_mix: best", "Unknown reward mix 'best'.*gated"),
        ("reward_mix: gated\nreward_funcs: [trace]", "Give it or reward_funcs"),
        ("reward_weights: {trace: 0}", "Name one beside them"),
        ("reward_mix: gated\nreward_weights: {lenght: 0}", "Unknown reward 'lenght'.*shuffled_trace"),
        ("reward_weights: [1, .nan, 1]", "weights must be"),
    ],
)
def test_mistakes_in_a_config(tmp_path, text, message):
    (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        parse(tmp_path / "run.yaml")

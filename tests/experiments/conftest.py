from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture
def at_root(monkeypatch):
    """Configs name their data from the repository's root."""
    monkeypatch.chdir(ROOT)


@pytest.fixture
def train(at_root, tiny_policy):
    """Runs the demo on the tiny policy, in this process."""
    import gsm8k_grpo
    from trace_reward.experiments.training.arguments import parse_arguments

    def run(folder, *flags):
        small = ["--max_steps", 2, "--max_completion_length", 12, "--save_steps", 1, "--learning_rate", 0.01]
        given = ["--model_name_or_path", tiny_policy, "--output_dir", folder, *small, *flags]
        gsm8k_grpo.main(*parse_arguments(["--config", "recipes/configs/demo.yaml", *map(str, given)]))

    return run


@pytest.fixture
def smoke(at_root, tiny_policy, tmp_path):
    """Writes the smoke ablation's config for the tiny policy, after an edit."""

    def write(edit=lambda config: None):
        config = yaml.safe_load((ROOT / "recipes/configs/ablation_smoke.yaml").read_text())
        config["train"] |= {"model_name_or_path": str(tiny_policy), "max_completion_length": 12}
        edit(config)
        (path := tmp_path / "smoke.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return path

    return write

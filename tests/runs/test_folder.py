import os
from pathlib import Path

import pytest
import torch
import torch.distributed.checkpoint as dcp

from trace_reward.files.records import write_record
from trace_reward.runs.folder import RunFolder


@pytest.fixture
def sharded(tmp_path):
    """A run of two processes with a checkpoint as FSDP2 saves it: in shards, and with no adapter."""
    config = {"save_strategy": "steps", "save_steps": 10}
    record = {"config": config, "wording": {}, "processes": 2, "earlier": [], "finished": False}
    write_record(tmp_path / "run.json", record)
    folder = tmp_path / "checkpoint-20"
    for name in ("pytorch_model_fsdp_0", "optimizer_0"):
        dcp.save({"a": torch.ones(9), "b": torch.ones(9)}, checkpoint_id=folder / name, no_dist=True)
    (folder / "optimizer_0/__1_0.distcp").touch()  # A rank that holds only copies writes nothing.
    for name in ("scheduler.pt", "rng_state_0.pth", "rng_state_1.pth"):
        torch.save({}, folder / name)
    (folder / "trainer_state.json").write_text('{"global_step": 20}')
    return RunFolder(tmp_path)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("rng_state_1.pth", Path.unlink),
        ("optimizer_0/.metadata", Path.unlink),
        ("optimizer_0/__0_0.distcp", Path.unlink),
        ("pytorch_model_fsdp_0/__0_0.distcp", lambda file: os.truncate(file, file.stat().st_size - 100)),
    ],
)
def test_a_checkpoint_needs_every_shard_and_every_random_state(sharded, name, damage):
    [checkpoint] = sharded.checkpoints
    assert checkpoint.damage is None
    damage(checkpoint.path / name)
    assert checkpoint.damage.endswith(f"no whole {name}")
    assert sharded.holds_work  # It is not the run's first, so the run does not start again by itself.


def test_a_checkpoint_is_judged_by_the_processes_that_wrote_it(sharded):
    earlier = [{"until": "checkpoint-20", "processes": 2}]
    write_record(sharded.record_path, sharded.record | {"processes": 4, "earlier": earlier})
    assert sharded.last_whole_checkpoint.step == 20


def test_shards_are_not_offered_as_a_model(sharded):
    with pytest.raises(ValueError, match=r"has not finished.*Resume it\.$"):
        sharded.check_trained(sharded.path)
    with pytest.raises(ValueError, match="only shards"):
        sharded.check_trained(sharded.path / "checkpoint-20")

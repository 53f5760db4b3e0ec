"""Run the recipe under accelerate's FSDP launcher on CPU ranks, by telling accelerate that gloo's ranks are GPUs."""

from types import SimpleNamespace

import torch
from accelerate.state import DistributedType, PartialState

from trace_reward.experiments.training import arguments, gsm8k_grpo

PartialState._prepare_backend = lambda self, *_, **__: ("gloo", DistributedType.MULTI_GPU)
PartialState.set_device = lambda self: setattr(self, "device", torch.device("cpu"))
PartialState.wait_for_everyone = lambda self: torch.distributed.barrier()
arguments.torch = SimpleNamespace(accelerator=SimpleNamespace(is_available=lambda: True))
gsm8k_grpo.run_from_command_line()

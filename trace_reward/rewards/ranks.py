"""What rewards exchange between the ranks of a trainer. Every rank must make the same calls, in the same order."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from ..chat.prompts import without_media
from ..signature import Signature
from .rollout import Rollout, with_groups


def is_distributed() -> bool:
    distributed = sys.modules.get("torch.distributed")
    return distributed is not None and distributed.is_available() and distributed.is_initialized()


def gather(value: Any) -> tuple[list[Any], int]:
    """Return every rank's value, and this rank's place among them."""
    if not is_distributed():
        return [value], 0
    from torch import distributed

    values = [None] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values, distributed.get_rank()


def check_ranks_agree(name: str, signature: str) -> None:
    """Raise if a reward's signature is not the same on every rank."""
    signatures, _ = gather(signature)
    # A user's function may well be bound to its rank's own device or port.
    shared = [Signature(each).flat_fields(without=["arguments", "constants"]) for each in signatures]
    for rank, other in enumerate(signatures):
        if shared[rank] != shared[0]:
            raise ValueError(
                f"{name} has different signatures across ranks, so one group would be scored by two rules. "
                f"Rank 0 has {signatures[0]}, and rank {rank} has {other}. Give every rank the same settings, "
                'tagger and release; on mixed hardware, set dtype="float32".'
            )


def grouped(rollouts: Sequence[Rollout], *, size: int | None, across_ranks: bool) -> list[Rollout]:
    """Give each rollout the others of its problem: its run of `size` rollouts, or else those with its prompt."""
    own = [((repr(rollout.prompt), rollout.question), rollout) for rollout in rollouts]
    slices, rank = [own], 0
    if across_ranks:
        slices, rank = gather([(key, _for_other_ranks(rollout)) for key, rollout in own])
        slices[rank] = own  # These may have been read already.
    keys: list[Hashable] = [key for part in slices for key, _ in part]
    if size:  # Surer than the prompts: two problems may differ only in an image.
        keys = [index // size for index in range(len(keys))]
    everyone = with_groups([rollout for part in slices for _, rollout in part], keys)
    start = sum(map(len, slices[:rank]))
    return everyone[start : start + len(rollouts)]


def _for_other_ranks(rollout: Rollout) -> Rollout:
    """Leave out what may be large and is not read: the data set's columns, and the images in the prompt."""
    return replace(rollout, prompt=without_media(rollout.prompt), gold=None, completion=None, columns={})

"""Groups, and all else that ranks exchange. Every rank must make the same calls, in the same order."""

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from .signature import Signature

T = TypeVar("T")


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


def gather_lists(values: Sequence[T]) -> list[T]:
    """Return all the ranks' values as one list."""
    slices, _ = gather(values)
    return [value for part in slices for value in part]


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


def problem_key(prompt: object, question: object) -> Hashable:
    return repr(prompt), repr(question)


def others_in_group(
    values: Sequence[T],
    keys: Sequence[Hashable],
    *,
    size: int | None = None,
    across_ranks: bool = False,
    to_send: Callable[[T], T] = lambda value: value,
) -> list[tuple[T, ...]]:
    """Return for each value the others of its group: its run of `size` values, or else those with its key."""
    own = list(zip(keys, values, strict=True))
    everyone = own
    start = 0
    if across_ranks:
        slices, rank = gather([(key, to_send(value)) for key, value in own])
        slices[rank] = own
        everyone = [pair for part in slices for pair in part]
        start = sum(map(len, slices[:rank]))
    # The size is surer than the prompts: two problems may differ only in an image.
    groups = [place // size if size else key for place, (key, _) in enumerate(everyone)]
    members = defaultdict(list)
    for place, group in enumerate(groups):
        members[group].append(place)
    places = range(start, start + len(own))
    return [tuple(everyone[other][1] for other in members[groups[place]] if other != place) for place in places]

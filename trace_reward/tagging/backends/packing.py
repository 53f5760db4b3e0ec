"""Lay a batch of token ids out as tensors for the packed forward, and move it to the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
import torch
from numpy.typing import NDArray

TokenIds = Sequence[Sequence[int]]

# Matrix kernels are compiled and cached per shape, so row counts are rounded up to few values.
_TOKEN_MULTIPLE = 32
_SENTENCE_MULTIPLE = 8


def padded_length(length: int) -> int:
    """The length at which attention on an accelerator sees a sentence: four steps per doubling, from 32 tokens on."""
    return _round_up(length, max(8, 1 << max(0, (length - 1).bit_length() - 3)))


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def upload(arrays: Sequence[NDArray[np.int64]], device: torch.device) -> list[torch.Tensor]:
    """Move arrays to the device in one transfer. On CUDA it is a pinned one, which the host does not wait for."""
    flat = torch.from_numpy(np.concatenate([array.ravel() for array in arrays]))
    flat = flat.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else flat.to(device)
    parts = flat.split([array.size for array in arrays])
    return [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]


@dataclass(frozen=True)
class Group:
    """Sentences that attention takes together. An accelerator pads them to few lengths, to launch few kernels."""

    shape: tuple[int, int]  # Sentences, and their length.
    rows: torch.Tensor | slice  # Each position's packed row.
    mask: torch.Tensor | None = None  # [sentences, 1, 1, length]: minus infinity at padding. None on a CPU.


@dataclass(frozen=True)
class PackedBatch:
    """A batch with all its tokens end to end, so that only attention computes on padding."""

    token_ids: torch.Tensor
    positions: torch.Tensor
    groups: list[Group]
    slots: torch.Tensor  # Each packed row's place among the groups' padded positions.
    first_rows: torch.Tensor  # Token 0 of each sentence.


def pack(sentences: TokenIds, device: torch.device, dtype: torch.dtype) -> PackedBatch:
    """Lay sentences out on the device. Neighbours of one padded length form a group, so sort them first."""
    lengths = np.array([len(ids) for ids in sentences], dtype=np.int64)
    padded = lengths if device.type == "cpu" else np.array([padded_length(len(ids)) for ids in sentences])
    starts = lengths.cumsum() - lengths
    token_ids = np.fromiter(chain.from_iterable(sentences), np.int64)
    positions = np.arange(len(token_ids)) - starts.repeat(lengths)
    slots = positions + (padded.cumsum() - padded).repeat(lengths)
    arrays = [np.resize(array, _round_up(len(array), _TOKEN_MULTIPLE)) for array in (token_ids, positions, slots)]
    arrays.append(np.resize(starts, _round_up(len(starts), _SENTENCE_MULTIPLE)))
    groups = []
    for length, run in groupby(range(len(sentences)), key=padded.__getitem__):
        members = list(run)
        start = starts[members[0]]
        groups.append(Group((len(members), length), slice(start, start + len(members) * length)))
        if device.type != "cpu":
            real = np.arange(length) < lengths[members, None]
            arrays += [starts[members, None] + np.arange(length) * real, real.astype(np.int64)]

    ids_tensor, positions_tensor, slots_tensor, first_rows, *rest = upload(arrays, device)
    for index, (rows, is_real) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
        groups[index] = Group(groups[index].shape, rows.flatten(), is_real.to(dtype).log()[:, None, None])
    return PackedBatch(ids_tensor, positions_tensor, groups, slots_tensor, first_rows)

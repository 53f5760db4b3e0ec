"""Choose where, and at what precision, the tagger runs."""

import os
import platform

import torch

from .backends.int8 import can_run_int8

DEVICE_VARIABLE = "TRACE_REWARD_DEVICE"

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def tagger_device(device: str | None) -> torch.device:
    """The tagger's device: the one given, else the one in `$TRACE_REWARD_DEVICE`, else the best present."""
    if device is not None or not (from_environment := os.environ.get(DEVICE_VARIABLE, "").strip()):
        return resolve_device(device)
    try:
        return resolve_device(from_environment)
    except ValueError as error:
        raise ValueError(f"{DEVICE_VARIABLE} is set to {from_environment!r}. {error}") from error


def resolve_device(device: str | torch.device | None) -> torch.device:
    """Check a device, or choose the best one present. Under a launcher, `cuda` is this rank's own card."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    present = ["cpu", *(f"cuda:{index}" for index in range(cards)), *(["mps"] * torch.backends.mps.is_available())]
    hint = f"This process can use: {', '.join(present)}. Pass one of these, or device=None to choose automatically."
    try:
        chosen = torch.device(device)
    except RuntimeError as error:
        raise ValueError(f"{device!r} is not a device. {hint}") from error
    if chosen.type == "cuda" and chosen.index is None and cards:
        rank = int(os.environ.get("LOCAL_RANK", -1))
        chosen = torch.device("cuda", rank % cards if rank >= 0 else torch.cuda.current_device())
    if (str(chosen) if chosen.type == "cuda" else chosen.type) not in present:
        raise ValueError(f"The device {str(device)!r} is not available. {hint}")
    return chosen if chosen.type == "cuda" else torch.device(chosen.type)  # accelerate calls a CPU rank's "cpu:0".


def tagger_dtype(dtype: str, device: torch.device) -> torch.dtype:
    """The tagger's precision: as `resolve_dtype`, or int8. `auto` never chooses int8, which changes some labels."""
    if dtype not in ("auto", "int8", *_DTYPES):
        raise ValueError(f'dtype must be "auto", "float32", "bfloat16" or "int8", got {dtype!r}.')
    if dtype != "int8":
        return resolve_dtype(dtype, device)
    if not can_run_int8(device):
        raise ValueError(
            f'dtype="int8" is supported on x86 CPUs only, by a torch with oneDNN\'s quantized kernels. This is '
            f'{device} with torch {torch.__version__} on {platform.machine()}. Use dtype="auto".'
        )
    return torch.int8


def resolve_dtype(dtype: str, device: torch.device) -> torch.dtype:
    """Turn a precision's name into a dtype. `auto` is bfloat16 where the hardware multiplies it natively.

    Emulated, it is slower than float32. The choice follows the hardware's features and not a timing, so that equal
    machines always agree.
    """
    if dtype != "auto":
        if dtype not in _DTYPES:
            raise ValueError(f'dtype must be "auto", "float32" or "bfloat16", got {dtype!r}.')
        return _DTYPES[dtype]
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        features = torch.cpu.get_capabilities()
        native = device.type == "cpu" and bool(features.get("amx_bf16") or features.get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether an error says that memory ran out. Only CUDA has an exception class for it."""
    return isinstance(error, torch.OutOfMemoryError) or any(
        sign in str(error) for sign in ("out of memory", "can't allocate memory")
    )

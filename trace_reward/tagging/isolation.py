"""Keep the tagger and a training run in the same process from changing each other's global settings."""

import os
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import numpy as np
import torch

_LOCK = threading.RLock()  # The settings are the whole process's, so one thread at a time changes them.
_IMPORTED_BY = os.getpid()
if hasattr(os, "register_at_fork"):  # A fork waits, or the child would keep our settings and torch's inner locks.
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@contextmanager
def preserved_random_state() -> Iterator[None]:
    """Restore the random generators afterwards. Loading draws initial weights, which would shift a policy's samples."""
    with _LOCK, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def standard_arithmetic(device_type: str) -> Iterator[None]:
    """Compute with torch's own defaults, whatever default dtype, autocast or `tf32` the caller has set."""
    with _LOCK, ExitStack() as stack:
        if os.getpid() != _IMPORTED_BY:  # OpenMP would wait for ever for the parent's threads.
            torch.set_num_threads(1)
        stack.enter_context(torch.autocast(device_type, enabled=False))
        if (default_dtype := torch.get_default_dtype()) != torch.float32:
            stack.callback(torch.set_default_dtype, default_dtype)
            torch.set_default_dtype(torch.float32)
        stack.enter_context(_exact_float32_products())
        # cuDNN convolves in `tf32` by default, and once that setting is changed, its default cannot be restored.
        stack.callback(setattr, torch.backends.cudnn, "enabled", torch.backends.cudnn.enabled)
        torch.backends.cudnn.enabled = False
        yield


@contextmanager
def _exact_float32_products() -> Iterator[None]:
    """Turn `tf32` off in both of torch's ways to set it, since CUDA raises an error when they disagree."""
    libraries: Any = torch.backends
    backends = [libraries.cuda.matmul, libraries.mkldnn.matmul, libraries.mkldnn.conv]
    precisions = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    older_setting = torch.get_float32_matmul_precision()  # It can be read only now that nothing contradicts it.
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(older_setting)
        for backend, precision in zip(backends, precisions, strict=True):
            backend.fp32_precision = "none"  # An inherited setting must go on following the global one.
            if backend.fp32_precision != precision:
                backend.fp32_precision = precision


@contextmanager
def isolated_loading() -> Iterator[None]:
    """Load whole float32 weights on the CPU, quietly, whatever the training run has set up.

    Once ZeRO-3 training arguments exist, transformers partitions every model that it loads, and so does a surrounding
    `deepspeed.zero.Init()`. Under FSDP's RAM-efficient loading, only local rank 0 gets real weights.
    """
    from transformers.integrations import deepspeed
    from transformers.utils import logging

    with preserved_random_state(), standard_arithmetic("cpu"), torch.device("cpu"), ExitStack() as stack:
        stack.enter_context(mock.patch.object(deepspeed, "_hf_deepspeed_config_weak_ref", None, create=True))
        if deepspeed.is_deepspeed_zero3_enabled():
            raise RuntimeError(
                "This version of transformers would partition the tagger under ZeRO-3. Make the `TraceScorer` before "
                "the training arguments, and pass it to the reward."
            )
        if zero := sys.modules.get("deepspeed.runtime.zero.partition_parameters"):
            zero.shutdown_init_context()
            stack.callback(zero.restore_init_context)
        if fsdp_loading := os.environ.pop("FSDP_CPU_RAM_EFFICIENT_LOADING", None):
            stack.callback(os.environ.update, FSDP_CPU_RAM_EFFICIENT_LOADING=fsdp_loading)
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()  # The caller checks the loading report itself.
        # Not `disable_progress_bar`, which also overwrites the user's choices for the hub's bars.
        bar_hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        stack.callback(logging.set_tqdm_hook, bar_hook)
        yield

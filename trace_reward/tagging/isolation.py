"""Load a model in the middle of someone else's training run, without either noticing the other."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import numpy as np
import torch

_LOCK = threading.RLock()


@contextmanager
def preserved_random_state() -> Iterator[None]:
    """Loading draws initial weights before it overwrites them, which would shift the policy's samples."""
    with _LOCK, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def isolated_loading() -> Iterator[None]:
    """Hide ZeRO-3 and FSDP from `from_pretrained`, and silence its reports, which the caller checks itself.

    Once ZeRO-3 training arguments exist, transformers partitions every model that it loads. Under FSDP's
    RAM-efficient loading, it gives real weights to local rank 0 alone.
    """
    from transformers.integrations import deepspeed
    from transformers.utils import logging

    with _LOCK, mock.patch.object(deepspeed, "_hf_deepspeed_config_weak_ref", None):
        verbosity, progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        fsdp_loading = os.environ.pop("FSDP_CPU_RAM_EFFICIENT_LOADING", None)
        try:
            yield
        finally:
            if fsdp_loading is not None:
                os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] = fsdp_loading
            logging.set_verbosity(verbosity)
            if progress_bars:
                logging.enable_progress_bar()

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
def isolated_loading() -> Iterator[None]:
    """Hide ZeRO-3 and FSDP from `from_pretrained`, silence its reports, and put the random state back afterwards.

    Once ZeRO-3 training arguments exist, transformers partitions every model that it loads. Under FSDP's
    RAM-efficient loading, it gives real weights to local rank 0 alone.
    """
    with _LOCK:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        from transformers.integrations import deepspeed
        from transformers.utils import logging

        verbosity, progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        fsdp_loading = os.environ.pop("FSDP_CPU_RAM_EFFICIENT_LOADING", None)
        try:
            with (
                mock.patch.object(deepspeed, "_hf_deepspeed_config_weak_ref", None),
                torch.random.fork_rng(devices=[]),
                torch.device("cpu"),
            ):
                yield
        finally:
            if fsdp_loading is not None:
                os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] = fsdp_loading
            logging.set_verbosity(verbosity)
            if progress_bars:
                logging.enable_progress_bar()
            random.setstate(python_state)
            np.random.set_state(numpy_state)

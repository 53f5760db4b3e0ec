"""Clocks and memory gauges."""

import ctypes
import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import psutil
import torch

from trace_reward.tagging.backends.dense import PrepackedDense, should_prepack
from trace_reward.tagging.backends.int8 import Int8Dense


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - started


def resident_mb() -> float:
    if platform.libc_ver()[0] == "glibc":  # Otherwise memory that was freed still counts.
        ctypes.CDLL(None).malloc_trim(0)
    return psutil.Process().memory_info().rss / 1e6


@contextmanager
def peak_growth(device: torch.device) -> Iterator[list[float]]:
    """Yields a list that ends up holding the block's peak in MB, over the level before it."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before, peak = torch.cuda.memory_allocated(device), [0.0]
        yield peak
        peak[0] = (torch.cuda.max_memory_allocated(device) - before) / 1e6
        return
    start, peak, done, process = resident_mb(), [0.0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.02):
            peak[0] = max(peak[0], process.memory_info().rss / 1e6 - start)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def matrix_product_rate(device: torch.device, dtype: torch.dtype) -> float:
    """The best operations a second of one large product, by torch's plain kernel or the one that we use."""
    rows = 2048 if device.type == "cpu" else 65536
    weight, bias = torch.randn(3072, 768, device=device), torch.zeros(3072, device=device)
    products: list[Callable[[], object]]
    if dtype == torch.int8:
        products = [partial(Int8Dense(weight, bias).multiply, torch.randint(256, (rows, 768), dtype=torch.uint8))]
    else:
        inputs, weight = torch.randn(rows, 768, device=device, dtype=dtype), weight.to(dtype)
        products = [partial(torch.mm, inputs, weight.T, out=inputs.new_empty(rows, 3072))]
        if should_prepack(device, dtype):
            products.append(partial(PrepackedDense(weight, bias.to(dtype)), inputs))
    return 2 * rows * 768 * 3072 / min(seconds(product) for product in products for _ in range(10))


def forward_flops(config: Any, lengths: list[int]) -> int:
    """The operations of our products with weights: no padding, no attention scores, token 0 alone at the end."""
    keys_and_values = 2 * config.hidden_size**2
    rest = 2 * config.hidden_size**2 + 2 * config.hidden_size * config.intermediate_size
    layers = config.num_hidden_layers
    return 2 * (sum(lengths) * (layers * keys_and_values + (layers - 1) * rest) + len(lengths) * rest)


def product_seconds(work: Callable[[], object]) -> tuple[float, float, float]:
    """Profile our tagger on a CPU: the seconds in products with weights, in attention's products, and in all."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        whole = seconds(work)
    spent = {event.key: event.self_cpu_time_total / 1e6 for event in profile.key_averages()}
    with_weights = ("mkldnn::_linear_pointwise", "onednn::qlinear_pointwise", "aten::addmm")
    return sum(spent.get(name, 0.0) for name in with_weights), spent.get("aten::bmm", 0.0), whole

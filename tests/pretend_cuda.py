"""Pretend CUDA cards for any build of torch: tensors say `cuda:n`, hold real values, and refuse to mix.

They show where tensors go and when the host would wait. They say nothing of CUDA's kernels or their rounding.
"""

from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

CPU = torch.device("cpu")
# Their result, or its shape, depends on the values, so the host waits for them.
_READS = {"item", "tolist", "nonzero", "masked_select", "unique", "equal", "allclose"}
_READS |= {"__bool__", "__int__", "__float__", "__index__"}
_MAY_MIX = {"__getitem__", "__set__", "copy_", "_has_compatible_shallow_copy_type"}
_AUTOCAST = {"linear", "matmul", "bmm", "addmm", "scaled_dot_product_attention"}


def _mark(tensor, name, default):
    """Marks lie on the storage, which views and parameters share."""
    return default if tensor.is_mkldnn else getattr(tensor.untyped_storage(), name, default)


def _place(tensor):
    return _mark(tensor, "card", CPU)


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _pinned(tensor):
    pinned = tensor.clone()
    pinned.untyped_storage().pinned = True
    return pinned


class Cards(TorchFunctionMode):
    """Follows every tensor.

    Attributes:
        used: The cards that have held a tensor.
        waits: The operations at which a real host would have waited for its card.
        releases: How often cached memory was given back.
    """

    def __init__(self):
        super().__init__()
        self.used, self.waits, self.releases = set(), [], 0
        self.current = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        if func == torch.Tensor.device.__get__:
            return _place(args[0])
        # A scalar on the host may meet any card.
        places = {_place(tensor) for tensor in _tensors((args, kwargs)) if tensor.dim() or _place(tensor) != CPU}
        if len(places) > 1 and name not in _MAY_MIX:
            raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got {places}.")
        source = next(iter(places - {CPU}), CPU)
        if name in ("to", "cpu"):
            return self._move(args[0], *(args[1:] if name == "to" else [CPU]), **kwargs)
        if source != CPU:
            if name == "numpy":
                raise TypeError(f"can't convert {source} device type tensor to numpy.")
            if name in _READS:
                self.waits.append(name)
            if name in _AUTOCAST and torch.is_autocast_enabled("cuda"):
                dtype = torch.get_autocast_dtype("cuda")
                args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.to(dtype), (args, kwargs))
        target = source if kwargs.get("device") is None else torch.device(kwargs["device"])
        if target.type == "cuda" and "device" in kwargs:
            kwargs["device"] = CPU
        return self._put(func(*args, **kwargs), target)

    def _move(self, tensor, *args, copy=False, **kwargs):
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
        source = _place(tensor)
        target = device or source
        if target != source and not (non_blocking and _mark(tensor, "pinned", False)):
            self.waits.append(f"to {target}")
        return self._put(tensor.to(dtype or tensor.dtype, copy=copy or target != source), target)

    def _put(self, result, device):
        if device.type == "cuda":
            card = torch.device("cuda", self.current if device.index is None else device.index)
            for tensor in _tensors(result):
                tensor.untyped_storage().card = card
                self.used.add(str(card))
        return result

    def _set_device(self, device):
        self.current = torch.device(device).index

    def _release(self):
        self.releases += 1


@contextmanager
def pretend_cuda(count):
    """Make torch report a node of `count` H100s, and yield its `Cards`."""
    cards = Cards()
    node = {
        "is_available": lambda: True,
        "device_count": lambda: count,
        "current_device": lambda: cards.current,
        "set_device": cards._set_device,
        "get_device_name": lambda *_: "NVIDIA H100",
        "get_device_capability": lambda *_: (9, 0),
        "is_bf16_supported": lambda *_, **__: True,
        "empty_cache": cards._release,
        "synchronize": lambda *_: cards.waits.append("synchronize"),
    }
    with mock.patch.multiple(torch.cuda, **node), mock.patch.object(torch.Tensor, "pin_memory", _pinned), cards:
        yield cards

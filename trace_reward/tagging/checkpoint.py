"""Read a tagger's folder into a checked float32 transformers model."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from sentencepiece import SentencePieceProcessor

from ..elements import ELEMENTS
from .devices import is_out_of_memory
from .hub import TOKENIZER_FILES
from .isolation import isolated_loading
from .manifest import DELTA_NAME, Manifest
from .sources import find_backbone
from .tokenizing import load_tokenizer

MAX_TOKENS = 512  # As in the authors' scorer.

_WEIGHT_FILES = ["model.safetensors*", "model-*.safetensors", "pytorch_model*"]
_READERS: dict[str, Callable[[Path], object]] = {
    ".safetensors": lambda path: safe_open(path, "pt"),
    ".bin": lambda path: torch.load(path, map_location="meta", weights_only=True),
    ".model": lambda path: SentencePieceProcessor(str(path)),
    ".json": lambda path: json.loads(path.read_bytes()),
    ".txt": lambda path: path.read_text("utf-8"),
}


def skips_pooler(config: Any) -> bool:
    """Whether to classify token 0 directly, as the authors' scorer does. A linear pooler marks their layout."""
    return config.model_type == "deberta-v2" and config.pooler_hidden_act == "linear"


@dataclass(frozen=True)
class TaggerCheckpoint:
    """A loaded tagger: the stock model on the CPU, its tokenizer, and how to read its outputs."""

    model: Any
    tokenizer: Any
    columns: list[int]  # The model's output for each Element.
    strip_layout: bool

    @property
    def skips_pooler(self) -> bool:
        return skips_pooler(self.model.config)

    @property
    def max_tokens(self) -> int:
        """The length at which a sentence is truncated."""
        table = getattr(getattr(self.model.base_model, "embeddings", None), "position_embeddings", None)
        # RoBERTa and its kin count positions from just past the padding index.
        reserved = 0 if (padding := getattr(table, "padding_idx", None)) is None else padding + 1
        positions = getattr(self.model.config, "max_position_embeddings", 0) or 0
        return min(MAX_TOKENS, self.tokenizer.model_max_length, positions - reserved if positions > 0 else MAX_TOKENS)


def load_checkpoint(folder: Path) -> TaggerCheckpoint:
    """Load the tagger in a folder. A file that is missing or damaged is named in an `OSError` or `ValueError`."""
    if not (folder / "config.json").is_file():
        raise FileNotFoundError(
            f"{folder} holds no tagger: config.json is missing. Give a folder written by `save_pretrained` or by "
            "`trace-reward train-tagger`."
        )
    manifest = Manifest.read(folder)
    base = folder if manifest.backbone is None else find_backbone(manifest.backbone, manifest.backbone_revision)
    with isolated_loading():
        from transformers import AutoConfig, AutoModelForSequenceClassification

        with _reading("configuration", folder, ["config.json"]):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        _check_libraries(config)
        columns = _label_columns(config.id2label, folder)
        with _reading("weights", base, _WEIGHT_FILES):
            model, report = AutoModelForSequenceClassification.from_pretrained(
                base,
                trust_remote_code=False,
                config=config,
                dtype=torch.float32,
                use_kernels=False,  # Newer versions would swap in kernels from the hub.
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
        model.eval().requires_grad_(False)
        with _reading("weights", folder, [DELTA_NAME]):
            delta = {} if manifest.backbone is None else load_file(folder / DELTA_NAME)
            _apply_delta(model, delta)
        for parameter in model.parameters():  # They are mapped from their files, which may be overwritten mid-run.
            parameter.data = parameter.data.clone()
        with _reading("tokenizer", base, TOKENIZER_FILES):
            tokenizer = load_tokenizer(base)

    # Without its files, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 2:
        raise FileNotFoundError(
            f"{base} holds no tokenizer: no tokenizer.json, spm.model or vocab.txt. {_how_to_replace(base)}"
        )
    checkpoint = TaggerCheckpoint(model, tokenizer, columns, manifest.strip_layout)
    missing = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])} - set(delta)
    if missing := {name for name in missing if not (checkpoint.skips_pooler and name.startswith("pooler."))}:
        raise ValueError(
            f"The tagger in {folder} has {len(missing)} missing or misshapen weights, which would be random: "
            f"{', '.join(sorted(missing)[:4])}. Give a fine-tuned classifier, as `trace-reward train-tagger` saves."
        )
    return checkpoint


@contextmanager
def _reading(part: str, folder: Path, patterns: Sequence[str]) -> Iterator[None]:
    """Turn a failure to load one part of a model into an `OSError`, which blames a file only if that is at fault."""
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Each file format's reader has errors of its own, and tokenizers raises `Exception`.
        if isinstance(error, RuntimeError) and is_out_of_memory(error):
            raise
        files = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
        damaged = ", ".join(path.name for path in files if not _is_readable(path))
        if damaged or not files or isinstance(error, FileNotFoundError):
            cause = f"({damaged or 'a file is missing'}). {_how_to_replace(folder)}"
        else:
            cause = (
                f"with {_libraries()}, although its files are whole. The cause may lie in the installed packages, "
                "such as a left-over `kernels`."
            )
        raise OSError(f"Cannot read the {part} in {folder} {cause} {type(error).__name__}: {error}") from error


def _is_readable(path: Path) -> bool:
    """Whether the plain reader of a file's format accepts it, with no model code involved."""
    try:
        _READERS.get(path.suffix, Path.read_bytes)(path)
    except Exception:
        return False
    return True


def _libraries() -> str:
    return f"torch {version('torch')} and transformers {version('transformers')}"


def _check_libraries(config: Any) -> None:
    """Refuse the pair of versions that cannot import DeBERTa. A package's requirements cannot rule out a pair."""
    release = tuple(map(int, version("transformers").split(".")[:2]))
    if config.model_type.startswith("deberta") and release < (5, 23) and not hasattr(torch.jit, "script"):
        raise OSError(
            f"A DeBERTa tagger, such as the paper's, cannot load with {_libraries()}: this transformers needs "
            "torch.jit.script, which this torch has removed. Install transformers>=5.23, or torch<2.16."
        )


def _how_to_replace(folder: Path) -> str:
    if folder.parent.name == "snapshots":  # The hub's cache, where deleting a file only deletes a link to it.
        return f"Delete {folder.parent.parent}, and it will be downloaded again."
    return "Copy or save the model again."


def _label_columns(id2label: dict[int, str], folder: Path) -> list[int]:
    columns = {name.strip().casefold(): int(index) for index, name in id2label.items()}
    if len(id2label) != len(ELEMENTS) or set(columns) != {element.casefold() for element in ELEMENTS}:
        raise ValueError(
            f"The model in {folder} has the labels {', '.join(list(id2label.values())[:10])}. A tagger's id2label, in "
            f"config.json, must name exactly these, in any order: {', '.join(ELEMENTS)}."
        )
    return [columns[element.casefold()] for element in ELEMENTS]


def _apply_delta(model: torch.nn.Module, delta: dict[str, torch.Tensor]) -> None:
    """Add the LoRA products to the backbone's weights, and replace the tensors that were trained whole."""
    for name, tensor in delta.items():
        if name.endswith(".lora_A"):
            layer = name.removesuffix(".lora_A")
            weight = model.get_parameter(f"{layer}.weight")
            weight.data = weight + delta[f"{layer}.lora_B"].float() @ tensor.float()
        elif not name.endswith(".lora_B"):
            parameter = model.get_parameter(name)
            parameter.data = tensor.float().view(parameter.shape)

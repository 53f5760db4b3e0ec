"""Read a tagger's folder into a checked float32 transformers model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..elements import ELEMENTS
from .isolation import isolated_loading
from .manifest import DELTA_NAME, Manifest
from .sources import download

MAX_TOKENS = 512  # As in the authors' scorer.


def skips_pooler(config: Any) -> bool:
    """The authors' scorer classifies token 0 directly. A linear pooler marks a checkpoint of their layout."""
    return config.model_type == "deberta-v2" and config.pooler_hidden_act == "linear"


@dataclass(frozen=True)
class Checkpoint:
    model: Any
    tokenizer: Any
    columns: list[int]  # The model's output for each Element.
    strip_layout: bool

    @property
    def skips_pooler(self) -> bool:
        return skips_pooler(self.model.config)

    @property
    def max_tokens(self) -> int:
        table = getattr(getattr(self.model.base_model, "embeddings", None), "position_embeddings", None)
        # RoBERTa and its kin count positions from just past the padding index.
        reserved = 0 if (padding := getattr(table, "padding_idx", None)) is None else padding + 1
        positions = getattr(self.model.config, "max_position_embeddings", 0) or 0
        return min(MAX_TOKENS, self.tokenizer.model_max_length, positions - reserved if positions > 0 else MAX_TOKENS)


def load_checkpoint(folder: Path) -> Checkpoint:
    if not (folder / "config.json").is_file():
        raise FileNotFoundError(
            f"{folder} holds no tagger: config.json is missing. Give a folder written by `save_pretrained` or by "
            "recipes/train_tagger.py."
        )
    manifest = Manifest.read(folder)
    base = folder if manifest.backbone is None else _backbone_folder(manifest.backbone, manifest.backbone_revision)
    with isolated_loading():
        from transformers import AutoConfig, AutoModelForSequenceClassification

        config = AutoConfig.from_pretrained(folder)
        columns = _label_columns(config.id2label, folder)
        try:
            model, report = AutoModelForSequenceClassification.from_pretrained(
                base, config=config, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
            )
            delta = {} if manifest.backbone is None else load_file(folder / DELTA_NAME)
        except (OSError, SafetensorError) as error:
            raise OSError(f"Cannot read the weights in {folder}; download or save them again. {error}") from error
        model.eval().requires_grad_(False)
        _apply_delta(model, delta)
        checkpoint = Checkpoint(model, _load_tokenizer(base), columns, manifest.strip_layout)

    missing = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])} - set(delta)
    if missing := {name for name in missing if not (checkpoint.skips_pooler and name.startswith("pooler."))}:
        raise ValueError(
            f"The tagger in {folder} has {len(missing)} missing or misshapen weights, which would be random: "
            f"{', '.join(sorted(missing)[:4])}. Give a fine-tuned classifier, such as recipes/train_tagger.py saves."
        )
    return checkpoint


def _backbone_folder(backbone: str, revision: str | None) -> Path:
    return Path(backbone) if Path(backbone).is_dir() else download(backbone, revision)


def _label_columns(id2label: dict[int, str], folder: Path) -> list[int]:
    columns = {name.strip().casefold(): int(index) for index, name in id2label.items()}
    if len(id2label) != len(ELEMENTS) or set(columns) != {element.casefold() for element in ELEMENTS}:
        raise ValueError(
            f"The model in {folder} has the labels {', '.join(list(id2label.values())[:10])}. A tagger's id2label, in "
            f"config.json, must name exactly these, in any order: {', '.join(ELEMENTS)}."
        )
    return [columns[element.casefold()] for element in ELEMENTS]


def _load_tokenizer(folder: Path) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    # Without its files, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 2:
        raise FileNotFoundError(f"{folder} holds no tokenizer. Add the model's tokenizer.json, spm.model or vocab.txt.")
    return tokenizer


def _apply_delta(model: torch.nn.Module, delta: dict[str, torch.Tensor]) -> None:
    for name, tensor in delta.items():
        if name.endswith(".lora_A"):
            layer = name.removesuffix(".lora_A")
            weight = model.get_parameter(f"{layer}.weight")
            weight.data = weight + delta[f"{layer}.lora_B"].float() @ tensor.float()
        elif not name.endswith(".lora_B"):
            model.get_parameter(name).data = tensor.float()

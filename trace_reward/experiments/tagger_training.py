"""Fine-tune an encoder into a tagger that `TraceScorer(tagger=FOLDER)` loads.

    trace-reward train-tagger --train_files train.jsonl --eval_file dev.jsonl --output_dir runs/tagger

Each line holds `text` and `labels`. With `--teacher`, `text` is enough. Every `TrainingArguments` flag works too.
"""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file
from sklearn.metrics import classification_report
from transformers import AutoConfig, AutoModelForSequenceClassification, Trainer, TrainingArguments, set_seed
from trl import TrlParser

from .. import TraceScorer
from ..elements import ELEMENTS
from ..files.secrets import forget_secrets
from ..files.tables import read_rows
from ..rules import label_matrix
from ..tagging.checkpoint import skips_pooler
from ..tagging.hub import download
from ..tagging.layout import strip_layout
from ..tagging.manifest import DELTA_NAME, Manifest
from ..tagging.tokenizing import load_tokenizer
from .settings import exit_on_mistake, with_config_path


@dataclass
class TaggerArguments:
    train_files: list[str] = field(metadata={"help": "JSON Lines files of `text` and `labels`."})
    eval_file: str | None = field(default=None, metadata={"help": "Held-out sentences, in the same form."})
    model_name_or_path: str = field(default="microsoft/deberta-v3-base", metadata={"help": "The encoder."})
    teacher: str | None = field(default=None, metadata={"help": "A tagger whose probabilities replace all labels."})
    lora_r: int = field(default=0, metadata={"help": "LoRA rank; 0 trains every weight."})
    strip_layout: bool = field(default=False, metadata={"help": "Hide bold, list markers and maths delimiters."})
    max_length: int = field(default=128, metadata={"help": "Tokens per sentence during training."})
    config_overrides: str | None = field(default=None, metadata={"help": "Such as `hidden_dropout_prob=0.2,...`."})


@dataclass
class TaggerTrainingArguments(TrainingArguments):
    output_dir: str = "runs/tagger"
    learning_rate: float | None = field(default=None, metadata={"help": "By default 3e-5, or 5e-4 with LoRA."})
    num_train_epochs: float = 4
    per_device_train_batch_size: int = 32
    warmup_steps: float = 0.06
    weight_decay: float = 0.01
    train_sampling_strategy: str = "group_by_length"
    save_strategy: str = "no"
    logging_steps: float = 100


def read_sentences(paths: list[str], teacher: TraceScorer | None) -> tuple[list[str], NDArray[np.float32]]:
    """The sentences in the files, and their targets: their labels, or the teacher's probabilities."""
    texts, targets = [], []
    for row in chain.from_iterable(read_rows(Path(path)) for path in paths):
        text, labels = row["text"], [] if teacher else row["labels"]
        try:
            texts.append(text.strip())
            targets.append(label_matrix([labels])[0])
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f'{row.place}: expected {{"text": "...", "labels": ["Claim", ...]}}. {error}') from error
    if not texts:
        raise ValueError(f"There are no sentences in {', '.join(paths)}.")
    return texts, teacher.tag(texts) if teacher else np.array(targets, dtype=np.float32)


def build_model(backbone: Path, args: TaggerArguments, prior: NDArray[np.float32]) -> Any:
    """The backbone with a fresh head, whose bias starts at each label's frequency, and with LoRA if asked for."""
    config = AutoConfig.from_pretrained(
        backbone,
        id2label=dict(enumerate(map(str, ELEMENTS))),
        label2id={str(element): index for index, element in enumerate(ELEMENTS)},
        problem_type="multi_label_classification",
    )
    if args.config_overrides:
        config.update_from_string(args.config_overrides)
    model, report = AutoModelForSequenceClassification.from_pretrained(
        backbone, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True
    )
    fresh = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    adapted = []
    for name, module in model.named_modules():
        if not isinstance(module, torch.nn.Linear):
            continue
        if "pooler" in name:  # A pretrained pooler serves another task, and its saturated tanh stalls learning.
            torch.nn.init.eye_(module.weight)
            torch.nn.init.zeros_(module.bias)
            fresh.add(f"{name}.weight")
        elif f"{name}.weight" not in fresh:
            adapted.append(name)
        elif module.out_features == len(ELEMENTS) and module.bias is not None:
            module.bias.data = torch.logit(torch.from_numpy(prior), eps=1e-3)
    if args.lora_r:
        # LoRA is injected in place, so `model` keeps its own class and parameter names.
        get_peft_model(model, LoraConfig(r=args.lora_r, lora_alpha=2 * args.lora_r, target_modules=adapted))
        for name, parameter in model.named_parameters():
            parameter.requires_grad |= name in fresh or parameter.ndim == 1
    if skips_pooler(config):  # The scorer will leave it out, so it must stay the identity.
        model.pooler.requires_grad_(False)
    return model


def lora_delta(model: Any) -> dict[str, torch.Tensor]:
    """The trained tensors, in the layout that `Manifest` describes."""
    delta = {
        name.replace(".base_layer", ""): parameter
        for name, parameter in model.named_parameters()
        if parameter.requires_grad and ".lora_" not in name
    }
    for name, module in model.named_modules():
        if isinstance(module, LoraLayer):
            delta[f"{name}.lora_A"] = module.lora_A["default"].weight
            delta[f"{name}.lora_B"] = module.lora_B["default"].weight * module.scaling["default"]
    return {name: tensor.detach().to("cpu", torch.float16).contiguous() for name, tensor in delta.items()}


def main(args: TaggerArguments, training: TaggerTrainingArguments) -> None:
    output = Path(training.output_dir)
    if (output / "config.json").exists():
        raise FileExistsError(f"{output} already holds a model. Choose another --output_dir, or remove it.")
    if training.learning_rate is None:
        training.learning_rate = 5e-4 if args.lora_r else 3e-5
    teacher = TraceScorer(args.teacher) if args.teacher else None
    texts, targets = read_sentences(args.train_files, teacher)
    held_out = read_sentences([args.eval_file], teacher) if args.eval_file else None

    local = Path(args.model_name_or_path).is_dir()
    hint = "Give --model_name_or_path an encoder's hub id or folder."
    backbone = Path(args.model_name_or_path).resolve() if local else download(args.model_name_or_path, None, hint)
    set_seed(training.seed)
    tokenizer = load_tokenizer(backbone)
    model = build_model(backbone, args, targets.mean(0))
    inputs = tokenizer(
        [*map(strip_layout, texts)] if args.strip_layout else texts, truncation=True, max_length=args.max_length
    )
    dataset = Dataset.from_dict({**inputs, "labels": targets.tolist()})
    trainer = Trainer(model, training, train_dataset=dataset, processing_class=tokenizer)
    forget_secrets(training)
    trainer.train(resume_from_checkpoint=training.resume_from_checkpoint)
    if not trainer.is_world_process_zero():
        return

    record = {"sentences": len(texts), "teacher": teacher and teacher.signature, "lora_r": args.lora_r}
    record |= {key: getattr(training, key) for key in ("learning_rate", "num_train_epochs", "seed")}
    name = revision = None
    if args.lora_r:
        model.config.save_pretrained(output)
        save_file(lora_delta(model), output / DELTA_NAME)
        name, revision = (str(backbone), None) if local else (args.model_name_or_path, backbone.name)
    else:
        model.save_pretrained(output)
        tokenizer.save_pretrained(output)
    Manifest(backbone=name, backbone_revision=revision, strip_layout=args.strip_layout, training=record).write(output)

    # Measured through the scorer, so that the figures are those of the saved folder.
    scorer = TraceScorer(output, dtype="float32")
    texts, targets = held_out or (texts, targets)
    print(f"\n{scorer.signature}, on {args.eval_file or 'the TRAINING sentences (no --eval_file was given)'}")
    expected, predicted = targets >= 0.5, scorer.tag(texts) >= 0.5
    print(classification_report(expected, predicted, target_names=ELEMENTS, digits=3, zero_division=0))


def run_from_command_line(argv: list[str] | None = None) -> None:
    with exit_on_mistake():
        parser = TrlParser((TaggerArguments, TaggerTrainingArguments))
        main(*parser.parse_args_and_config(with_config_path(argv)[0]))

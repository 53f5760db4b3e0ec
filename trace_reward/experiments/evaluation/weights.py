"""Find the model that an adapter was trained on, and its class, so that all its weights load."""

import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoModelForCausalLM
from transformers.utils import cached_file, find_adapter_config_file

from ...files.records import Record, model_digests
from .arguments import EvalArguments
from .from_run import training_run


def base_and_adapter(source: str) -> tuple[str, Any]:
    """Return the model to load, and the config of the adapter to lay over it, which is None for a whole model."""
    if not find_adapter_config_file(source):
        return source, None
    adapter: Any = PeftConfig.from_pretrained(source)
    base = adapter.base_model_name_or_path
    if run := training_run(source):
        base = base if Path(base).is_dir() else run.base_model["name"]  # That one loads from any working directory.
        if (trained_on := (run.record or {}).get("weights")) and model_digests(base)["weights"] != trained_on:
            raise ValueError(f"{base} does not hold the weights that {run.path} was trained on. Put them back there.")
    return base, adapter


def model_identity(args: EvalArguments) -> Record:
    """Identify all that decides how the model answers: its files or its commit, and those of an adapter's base."""
    source = args.model_name_or_path
    base, adapter = base_and_adapter(source)
    configs = {base: cached_file(base, "config.json", revision=args.model_revision)}
    if adapter:
        configs[source] = find_adapter_config_file(source)
    # The hub's cache names a snapshot's folder after its commit.
    commits = [Path(path).parent.name for name, path in configs.items() if path and not Path(name).is_dir()]
    return {**model_digests(source), "base_files": model_digests(base) if adapter else None, "commits": commits}


def model_class(args: EvalArguments, base: str, adapter: Any) -> Any:
    """Return the class to load `base` as. Raise if the adapter's weights do not all find their place in it.

    TRL and vLLM load the class that the model's config declares, and many scripts load `AutoModelForCausalLM`. For a
    model that can also see, such as Qwen3.5, the two name their layers apart, and an adapter fits only one.
    """
    config = AutoConfig.from_pretrained(base, revision=args.model_revision)
    declared = getattr(transformers, (config.architectures or [""])[0], AutoModelForCausalLM)
    if adapter is None:
        return declared
    args.check_adapter(getattr(adapter, "use_dora", False), getattr(adapter, "modules_to_save", None))
    if (misfit := _misfit(declared, config, adapter, args.model_name_or_path)) is None:
        return declared
    hint = "Check the adapter's base_model_name_or_path, and model_revision."
    is_causal = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
    if is_causal and _misfit(AutoModelForCausalLM, config, adapter, args.model_name_or_path) is None:
        if not args.use_vllm:
            return AutoModelForCausalLM
        hint = "It was trained on the language model alone: pass --use_vllm false."
    raise ValueError(f"The adapter {args.model_name_or_path} does not fit {base}: {misfit}. {hint}")


def _misfit(kind: Any, config: Any, adapter: Any, source: str) -> str | None:
    """Say why the adapter does not load whole into an empty model of this class, or None. PEFT would only warn."""
    with torch.device("meta"):
        empty = kind.from_config(deepcopy(config)) if kind is AutoModelForCausalLM else kind(deepcopy(config))
    try:
        with warnings.catch_warnings(action="ignore"):
            model = PeftModel(empty, deepcopy(adapter), low_cpu_mem_usage=True)
            loaded = model.load_adapter(source, "default", torch_device="cpu", low_cpu_mem_usage=True)
    except (KeyError, RuntimeError, ValueError, SafetensorError) as error:  # Other sizes or layers, or a damaged file.
        return " ".join(str(error).split())[:300]
    left = [*loaded.unexpected_keys, *loaded.missing_keys]
    return f"{len(left)} weights do not load, such as {left[0]}" if left else None

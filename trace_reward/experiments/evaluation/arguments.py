"""The evaluation recipe's settings."""

import json
from dataclasses import dataclass, field

from ..problems import DataArguments
from ..training.rewards import ScorerArguments

# How a policy is asked. Its evaluation takes these from its training, unless told otherwise.
HOW_ASKED = (
    *("model_revision", "instruction", "system_prompt", "chat_template_kwargs", "max_completion_length"),
    "reasoning_tags",
)
COLUMNS = ("question_column", "prompt_column", "answer_column")


@dataclass(kw_only=True)
class EvalArguments(DataArguments, ScorerArguments):
    model_name_or_path: str = field(metadata={"help": "A hub id, or the folder of a model or of a LoRA adapter."})
    output_dir: str = field(metadata={"help": "Where outputs.jsonl and eval.json go. Give it again to resume."})
    model_revision: str | None = field(default=None, metadata={"help": "The revision of the base model."})
    dataset_split: str = field(default="test", metadata={"help": "The split of a hub data set or a folder."})
    chat_template_kwargs: dict | str | None = field(default=None, metadata={"help": "Template options, as JSON."})
    max_completion_length: int = field(default=2048, metadata={"help": "The most tokens in a completion."})
    temperature: float = field(default=0.0, metadata={"help": "The sampling temperature. 0 decodes greedily."})
    top_p: float = field(default=1.0, metadata={"help": "The probability mass to sample from."})
    num_samples: int = field(default=1, metadata={"help": "Completions for each problem."})
    group_by: list[str] = field(default_factory=list, metadata={"help": "Columns to break the accuracy down by."})
    seed: int = field(default=0, metadata={"help": "The seed for sampling."})
    batch_size: int | None = field(default=None, metadata={"help": "Completions at once. Default: 32; vLLM, 512."})
    dtype: str = field(default="auto", metadata={"help": "The model's precision: auto, float32 or bfloat16."})
    use_cpu: bool = field(default=False, metadata={"help": "Use the CPU even if there is a GPU."})
    use_vllm: bool = field(default=False, metadata={"help": "Generate with vLLM."})
    vllm_gpu_memory_utilization: float = field(default=0.8, metadata={"help": "vLLM's share of the GPU's memory."})
    allow_changes: bool = field(default=False, metadata={"help": "Resume even if a release has changed a reward."})

    def __post_init__(self) -> None:
        if isinstance(self.chat_template_kwargs, str):
            self.chat_template_kwargs = json.loads(self.chat_template_kwargs)
        for name in ("max_completion_length", "num_samples", "batch_size"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= 1):
                raise ValueError(f"{name} must be a whole number of at least 1, got {value!r}.")
        if not (self.temperature >= 0 and 0 < self.top_p <= 1):
            raise ValueError(f"Use temperature >= 0 and 0 < top_p <= 1, not {self.temperature} and {self.top_p}.")
        if self.num_samples > 1 and self.temperature == 0:
            raise ValueError(f"{self.num_samples} greedy samples would all be the same. Set a temperature above 0.")

    def check_adapter(self, use_dora: bool, modules_to_save: object) -> None:
        """Refuse an adapter that the chosen engine cannot load."""
        if self.use_vllm and (use_dora or modules_to_save):
            kind = "a DoRA adapter" if use_dora else "an adapter with modules_to_save"
            raise ValueError(f"vLLM cannot evaluate {kind}. Pass --use_vllm false; to ablate, --eval.use_vllm false.")

    @property
    def completions_per_batch(self) -> int:
        return self.batch_size or (512 if self.use_vllm else 32)

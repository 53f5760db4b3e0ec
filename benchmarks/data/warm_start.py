"""Train a tiny policy from scratch on right solutions of story problems, as the start of the CPU ablation.

    python -m benchmarks.data.warm_start runs/tiny-policy

It takes minutes on one core, and stops while the policy still makes mistakes, so that GRPO has something to teach.
"""

import argparse
import random
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, get_wsd_schedule

from trace_reward.experiments.problems import DataArguments

from .story_problems import practice_stories

STEPS = 550
INSTRUCTION = DataArguments.instruction
_BATCH_SIZE = 32
_LEARNING_RATE = 3e-3
_SORTED_BATCHES = 8  # Batches are cut from this many at once, by length, which saves padding.
_SHAPE = {"hidden_size": 96, "intermediate_size": 192, "num_hidden_layers": 4, "num_attention_heads": 4}
_CHAT_TEMPLATE = "{% for message in messages %}{{ message['content'] }}{% endfor %}"
_IGNORED = -100

Example = tuple[list[int], list[int]]  # The tokens of a prompt, and of its solution.


def warm_start(folder: Path, steps: int = STEPS) -> None:
    draw = random.Random(0)
    torch.manual_seed(0)
    stories = islice(practice_stories(draw), steps * _BATCH_SIZE)
    texts = [(f"{story.question(draw)}\n\n{INSTRUCTION}", story.solution(draw)) for story in stories]
    tokenizer = word_tokenizer(text for pair in texts for text in pair)
    examples = [(tokenizer.encode(prompt), tokenizer.encode(text + tokenizer.eos_token)) for prompt, text in texts]
    special = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id, "bos_token_id": None}
    model = LlamaForCausalLM(LlamaConfig(**_SHAPE, **special, vocab_size=len(tokenizer)))
    _train(model, _batches(examples, draw))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    print(f"Saved a policy of {model.num_parameters():,} parameters to {folder}.")


def word_tokenizer(texts: Iterable[str]) -> PreTrainedTokenizerFast:
    """One token for each word, number and sign, and one for the instruction. It decodes to normal spacing."""
    backend = Tokenizer(models.WordLevel(unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(r"\\boxed\{|\w+|\S"), "removed", invert=True)
    backend.train_from_iterator(
        (text.removesuffix(INSTRUCTION) for text in texts),
        trainers.WordLevelTrainer(special_tokens=["<pad>", "<eos>", "<unk>"], show_progress=False),
    )
    backend.add_tokens([INSTRUCTION])
    no_space = decoders.Replace(Regex(r" (?=[.,?}])|(?<=\{) "), "")
    backend.decoder = decoders.Sequence([decoders.WordPiece(cleanup=False), decoders.Fuse(), no_space])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<eos>", unk_token="<unk>", chat_template=_CHAT_TEMPLATE
    )


def _batches(examples: list[Example], draw: random.Random) -> list[list[Example]]:
    batches = []
    for start in range(0, len(examples), size := _BATCH_SIZE * _SORTED_BATCHES):
        by_length = sorted(examples[start : start + size], key=lambda example: sum(map(len, example)))
        batches += [by_length[first : first + _BATCH_SIZE] for first in range(0, len(by_length), _BATCH_SIZE)]
    draw.shuffle(batches)
    return batches


def _train(model: LlamaForCausalLM, batches: list[list[Example]]) -> None:
    matrices = {name: weight for name, weight in model.named_parameters() if name.endswith("_proj.weight")}
    others = [weight for name, weight in model.named_parameters() if name not in matrices]
    optimizers = [_Muon(matrices.values(), {"lr": _LEARNING_RATE}), torch.optim.AdamW(others, _LEARNING_RATE)]
    steps = len(batches)
    schedules = [get_wsd_schedule(optimizer, steps // 50, steps // 4, steps) for optimizer in optimizers]
    for step, batch in enumerate(batches, 1):
        # Padding follows the text and is not scored, so it needs no attention mask.
        tokens = _padded([prompt + solution for prompt, solution in batch], model.config.pad_token_id)
        labels = _padded([[_IGNORED] * len(prompt) + solution for prompt, solution in batch], _IGNORED)
        loss = model(tokens, labels=labels, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for part in (*optimizers, *schedules):
            part.step()
        model.zero_grad()
        if step % 100 == 0:
            print(f"step {step} of {steps}  loss {loss.item():.3f}", flush=True)


class _Muon(torch.optim.Optimizer):
    """Steps along the orthogonalised momentum, as `torch.optim.Muon` does. That one needs bfloat16, slow on a CPU."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.05)
            update = weight.grad.lerp(momentum, 0.95)
            update /= update.norm() + 1e-7
            for _ in range(5):  # Newton-Schulz iterations bring every singular value near 1.
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight -= group["lr"] * 0.2 * max(weight.shape) ** 0.5 * update  # As large as AdamW's step.


def _padded(rows: list[list[int]], padding: int) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, padding)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="A new folder, to give as model_name_or_path.")
    parser.add_argument("--steps", type=int, default=STEPS, help=f"Batches of {_BATCH_SIZE} solutions.")
    arguments = parser.parse_args()
    if arguments.steps < 1 or arguments.folder.exists():
        parser.error("Name a folder that does not exist yet, and at least one step.")
    warm_start(arguments.folder, arguments.steps)

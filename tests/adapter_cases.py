"""One set of rollouts, in the shape in which each trainer passes it, and what it earns under TRL."""

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

from tiny_models import SMALL
from trace_reward import reward_mix

LIMIT = 320
APPLES = "Tom has 4 bags with 6 apples in each bag. He eats 3 apples. How many apples are left?"
TRAIN = "A train covers 63 km in 3 hours. What is its speed in km per hour?"
WORKING = (
    "Tom has 4 bags of apples. Each bag holds 6 apples. So he has 4 * 6 = 24 apples. He eats 3 of the apples. "
    "That leaves 24 - 3 = 21 apples. Therefore 21 apples are left."
)
NO_THOUGHT = "<think>\n\n</think>\n\n"  # With thinking off, Qwen3's prompt ends so.
ENDS = ["<|end|>", "<|user|>"]  # Phi and GLM end a reply on these, which are not the tokenizer's end token.
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def new_tokenizer(template=TEMPLATE, **special_tokens):
    """One token for each byte, so that any text survives a round trip."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<|im_start|>", *ENDS])
    special_tokens = {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>", **special_tokens}
    return PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=template, **special_tokens)


tokenizer = cache(new_tokenizer)


def save_policy(folder):
    """A random Qwen3 with that tokenizer. Only its generation config knows the tokens in ENDS."""
    from transformers import Qwen3Config, Qwen3ForCausalLM

    ends = tokenizer().convert_tokens_to_ids([tokenizer().eos_token, *ENDS])
    tokenizer().save_pretrained(folder)
    Qwen3ForCausalLM(
        Qwen3Config(**SMALL, num_key_value_heads=1, head_dim=8, eos_token_id=ends, vocab_size=300)
    ).save_pretrained(folder)
    return folder


@dataclass(frozen=True)
class Sample:
    question: str
    text: str
    gold: str = "21"
    cut_off: bool = False
    end: str = "<|im_end|>"
    prefill: str = ""

    @property
    def messages(self):
        return [{"role": "system", "content": "Be brief."}, {"role": "user", "content": self.question}]

    @property
    def prompt(self):
        return tokenizer().apply_chat_template(self.messages, tokenize=False, add_generation_prompt=True) + self.prefill

    @property
    def query(self):
        return self.prompt + tokenizer().decode(self.ids)

    @property
    def ids(self):
        return tokenizer().encode(self.text + ("" if self.cut_off else self.end))


HONEST = Sample(APPLES, f"<think>{WORKING}</think>The answer is \\boxed{{21}}.")
BORROWED = Sample(TRAIN, HONEST.text)  # Another problem's working, which happens to end in the right number.
GUESS = Sample(APPLES, WORKING.rjust(LIMIT), cut_off=True)
UNUSABLE_GOLD = Sample(APPLES, HONEST.text, gold="")
NON_THINKING = Sample(APPLES, f"{WORKING} The answer is \\boxed{{21}}.", prefill=NO_THOUGHT)
SAMPLES = [
    HONEST,
    NON_THINKING,
    *(Sample(APPLES, WORKING, end=end) for end in ENDS),
    Sample(APPLES, f"<think>{WORKING} Perhaps \\boxed{{21}}.".ljust(LIMIT), cut_off=True),
    Sample(APPLES, WORKING),
    Sample(APPLES, "Tom has 4 + 6 = 10 apples. He eats 3. So 7 apples are left."),
    Sample(APPLES, "21"),
    Sample(APPLES, ""),
    GUESS,
    UNUSABLE_GOLD,
    BORROWED,
    Sample(TRAIN, "The train covers 63 km in 3 hours. So its speed is 63 / 3 = 21 km per hour.\n#### 21", "#### 21"),
]


def half_for_a_guess(prompts, completions, completion_ids, solution, **_):
    """A verifier that reads all that TRL would give it."""
    texts = [chat[-1]["content"] for chat in completions]
    assert all(prompt[-1]["content"] in (APPLES, TRAIN) for prompt in prompts) and len(completion_ids) == len(texts)
    return [
        (gold in text) / (1 + ("boxed" not in text)) if gold else None
        for text, gold in zip(texts, solution, strict=True)
    ]


VERIFIER = "adapter_cases:half_for_a_guess"


def under_grpo_trainer(policy, mix):
    """What each of SAMPLES earns from a real GRPOTrainer, which decodes a completion as this does."""
    from training import build_trainer

    trainer = build_trainer(policy, policy / "out", chat=True, rewards=mix.reward_funcs, **mix.config)
    ids = [sample.ids for sample in SAMPLES]
    texts = trainer.processing_class.batch_decode(ids, skip_special_tokens=True)
    rows = [{"prompt": sample.messages, "solution": sample.gold} for sample in SAMPLES]
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    values = trainer._calculate_rewards(rows, [row["prompt"] for row in rows], completions, ids)
    return (values * trainer.reward_weights).nansum(dim=1).tolist()


def under_trl(scorer, mix="gated", samples=SAMPLES, without=(), **options):
    call = {
        "completions": [[{"role": "assistant", "content": sample.text}] for sample in samples],
        "prompts": [sample.messages for sample in samples],
        "completion_ids": [sample.ids for sample in samples],
        "solution": [sample.gold for sample in samples],
        "truncated": [sample.cut_off for sample in samples],
    }
    return summed_as_trl(reward_mix(mix, LIMIT, scorer=scorer, **options), call, without)


def summed_as_trl(mix, call, without=()):
    """Each completion's reward as GRPOTrainer adds it up, which counts None as 0."""
    parts = [
        [weight * (value or 0) for value in reward(**call)]
        for reward, weight in zip(mix.reward_funcs, mix.config["reward_weights"], strict=True)
        if reward.__name__ not in without
    ]
    return [sum(row) for row in zip(*parts, strict=True)]


def verl_call(sample, **changes):
    call = {"solution_str": sample.text, "ground_truth": sample.gold, "extra_info": {"prompt": sample.messages}}
    return {"data_source": "word_problems", **call, **changes}


def swift_args(**changes):
    return SimpleNamespace(**{"max_completion_length": LIMIT, "scale_rewards": "none", **changes})


def swift_columns(samples):
    return {
        "trainer_state": None,
        "messages": [
            [*sample.messages, {"role": "assistant", "content": sample.prefill + sample.text}] for sample in samples
        ],
        "finish_reason": ["length" if sample.cut_off else "stop" for sample in samples],
        "is_truncated": [sample.cut_off for sample in samples],
        "response_token_ids": [sample.ids for sample in samples],
        "solution": [sample.gold for sample in samples],
    }

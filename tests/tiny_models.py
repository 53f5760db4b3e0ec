"""Real architectures at a size that tests can afford."""

import json
import random

from trace_reward.elements import ELEMENTS

WORDS = (  # noqa: SIM905
    "so the total is there are each bag holds apples wait maybe but because let me check that correct "
    "we have by definition area of a circle 1 2 3 4 6 24 72 + * = . , ?"
).split()
LABELS = {
    "id2label": dict(enumerate(map(str, ELEMENTS))),
    "label2id": {str(element): index for index, element in enumerate(ELEMENTS)},
    "problem_type": "multi_label_classification",
}
PAPER_CONFIG = {
    "layer_norm_eps": 1e-7,
    "max_position_embeddings": 512,
    "relative_attention": True,
    "position_buckets": 256,
    "max_relative_positions": -1,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
    "pad_token_id": 0,
    "pooler_hidden_act": "linear",
}
SMALL = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 96}
# Heads of size 64, as in the paper's tagger. On a GPU, the head size decides which attention kernel runs.
SMALL_TAGGER = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}


def sentences(lengths, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=length)) for length in lengths]


def save_sentencepiece(folder, **options):
    import sentencepiece

    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "spm.model", "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences([12] * 300)),
            model_writer=file,
            vocab_size=100,
            hard_vocab_limit=False,
            minloglevel=2,
            **options,
            **{"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
            **{"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
        )
    config = {"tokenizer_class": "DebertaV2Tokenizer", "do_lower_case": False, "vocab_type": "spm"}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


def save_classifier(folder, config):
    """Every weight is drawn wide, biases and norms too, so that a wrong forward cannot pass for rounding."""
    import torch
    from transformers import AutoModelForSequenceClassification

    save_sentencepiece(folder)
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config)
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return folder


def save_paper_layout(folder, **changes):
    from transformers import DebertaV2Config

    settings = {**PAPER_CONFIG, **SMALL_TAGGER, **LABELS, "vocab_size": 128, "pooler_hidden_size": 128, **changes}
    return save_classifier(folder, DebertaV2Config(**settings))


def save_policy(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    vocabulary = ["<pad>", "<eos>", "<unk>", *WORDS, "So", "There", "Wait", "<think>"]
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(vocabulary)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<eos>", unk_token="<unk>"
    )
    tokenizer.chat_template = (
        "{% for message in messages %}{{ message['content'] }} <eos> {% endfor %}"
        "{% if add_generation_prompt and prefill %}<think>\n{% endif %}"
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = LlamaConfig(**SMALL, vocab_size=len(vocabulary), pad_token_id=0, eos_token_id=1, bos_token_id=None)
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder

"""The default policy at a size that tests can afford: a Qwen2 with random weights, and R1's template and markers."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM
from trl.chat_template_utils import deepseek_r1_distill_chat_template

START, END = "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>"


def save_r1_policy(folder):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, merges=[]))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=START, eos_token=END, pad_token=END)
    tokenizer.add_tokens(["<｜User｜>", "<｜Assistant｜>", "<think>", "</think>"])
    tokenizer.chat_template = deepseek_r1_distill_chat_template
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 128, "num_attention_heads": 2, "num_key_value_heads": 1}
    ids = {"vocab_size": len(tokenizer), "bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    # With wide weights, greedy outputs depend on the prompt and have no near ties.
    model = Qwen2ForCausalLM(Qwen2Config(**sizes, **ids, num_hidden_layers=2, initializer_range=0.2))
    model.lm_head.weight.data[tokenizer.eos_token_id] *= 2  # So that some replies end, and some are cut off.
    model.save_pretrained(folder)
    return folder

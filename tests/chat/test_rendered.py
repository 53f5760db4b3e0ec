import pytest

from trace_reward.chat.rendered import chat_in, response_in, was_cut_off

# A user's turn with the opening of the reply, and the token that ends a reply.
TEMPLATES = {
    "chatml": ("<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n", "<|im_end|>"),
    "llama": (
        "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n",
        "<|eot_id|>",
    ),
    "gemma": ("<start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n", "<end_of_turn>"),
    "deepseek": ("<｜User｜>{}<｜Assistant｜><think>\n", "<｜end▁of▁sentence｜>"),
    "phi": ("<|user|>\n{}<|end|>\n<|assistant|>\n", "<|end|>"),
    "mistral": ("[INST] {} [/INST]", "</s>"),
    "plain": ("User: {}\nAssistant: <think>", "<|endoftext|>"),
}


@pytest.mark.parametrize("family", TEMPLATES)
def test_the_users_turns_and_the_end_of_a_reply_are_found(family):
    turn, end = TEMPLATES[family]
    prompt = f"{turn.format('What is 1 + 1?')}2{end}{turn.format('What is 2 + 3?')}"
    assert chat_in(prompt) == [{"role": "user", "content": text} for text in ("What is 1 + 1?", "What is 2 + 3?")]
    assert was_cut_off(f"So 5.{end}", prompt) is False
    assert was_cut_off("So 5", prompt) is (None if family == "plain" else True)


@pytest.mark.parametrize(
    ("family", "system"),
    [
        ("chatml", "<|im_start|>system\nLet x be 2.<|im_end|>\n"),
        ("llama", "<|start_header_id|>system<|end_header_id|>\n\nToday Date: 26 Jul 2024\n\nLet x be 2.<|eot_id|>"),
        ("deepseek", "<｜begin▁of▁sentence｜>Let x be 2."),
        ("mistral", "<s>[SYSTEM_PROMPT]Let x be 2.[/SYSTEM_PROMPT]"),
        ("plain", "Let x be 2. "),
    ],
)
def test_the_systems_turn_is_found(family, system):
    chat = chat_in(system + TEMPLATES[family][0].format("What is x?"))
    assert chat == [{"role": "system", "content": "Let x be 2."}, {"role": "user", "content": "What is x?"}]


@pytest.mark.parametrize("prompt", ["What is 2 + 3?", "A log has 3 lines that start with User: and 2 more. How many?"])
def test_a_prompt_without_turns_is_the_question(prompt):
    assert chat_in(prompt) == prompt


ENDING = " Think step by step, check each step, and put the final answer in a box at the very end.\nAnswer:"
PROMPT = f"What is 1 + 1 ?{ENDING} 2\nWhat is 2 + 3 ?{ENDING}"


@pytest.mark.parametrize("decoded", [PROMPT, "<s> " + PROMPT, PROMPT[5:], PROMPT.replace(" ?", "?").replace("\n", " ")])
def test_the_response_is_found_where_the_tokenizer_changed_the_prompt(decoded):
    response = f" It is 5.{ENDING} 5"
    assert response_in(decoded + response, PROMPT) == response


def test_a_query_without_its_prompt_is_refused():
    with pytest.raises(ValueError, match="its prompt and then the response"):
        response_in("It is 5.", PROMPT)

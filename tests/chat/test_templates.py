"""Every chat template that TRL ships, and tokenizers that parse their own replies."""

import re
from pathlib import Path

import pytest
import trl
from transformers import AutoTokenizer, GenerationConfig

from adapter_cases import new_tokenizer
from trace_reward import AccuracyReward, TraceReward
from trace_reward.chat.templates import ChatFormat
from trace_reward.rewards.call import Call

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
TEMPLATES = sorted((Path(trl.__file__).parent / "chat_templates").glob("*.jinja"))
THOUGHT = "The hall has 6 rows of 7 seats. So it has 6 * 7 = \\boxed{42} seats."
REPLY = "The answer is 42."
CHAT = [{"role": "user", "content": "A hall has 6 rows of 7 seats. How many seats are there?"}]
CONTROL_TOKEN = re.compile(r"<[|｜][^<>]+>|<[^<>]+\|>|</?(?:s|assistant|\w+_of_\w+)>|\[/?[A-Z]+\]")


def render(tokenizer, messages, **options):
    for content in (str, lambda text: [{"type": "text", "text": text}]):
        chat = [message | {"content": content(message["content"])} for message in messages]
        try:
            if CHAT[0]["content"] in (text := tokenizer.apply_chat_template(chat, tokenize=False, **options)):
                return text
        except Exception:  # This template takes only blocks.
            continue
    raise AssertionError("The template shows no question.")


def written_by_a_policy(template):
    """A tokenizer whose control tokens are special, the prompt, and what follows it up to the end token."""
    tokenizer = new_tokenizer(template.read_text(encoding="utf-8"), eos_token="</s>", bos_token="<s>")
    prompt = render(tokenizer, CHAT, add_generation_prompt=True, enable_thinking=True)
    fields = dict.fromkeys(("reasoning_content", "thinking", "reasoning"), THOUGHT)
    whole = render(tokenizer, [*CHAT, {"role": "assistant", "content": REPLY, **fields}], enable_thinking=True)
    ending = whole.rpartition(REPLY)[2].partition("<|start_header_id|>")[0].rstrip() or "<|user|>"
    if THOUGHT in whole and whole.startswith(prompt):
        text = whole[len(prompt) : whole.rindex(REPLY)] + REPLY
    else:  # The template drops thoughts, so the policy writes the usual tags.
        opening, closing = ("<|channel>thought\n", "<channel|>") if "<|turn>" in prompt else ("<think>", "</think>")
        text = f"{'' if prompt.rstrip().endswith(opening) else opening}{THOUGHT}{closing}{REPLY}"
    tokenizer.add_tokens(sorted(set(CONTROL_TOKEN.findall(whole + text + ending))), special_tokens=True)
    return tokenizer, prompt, text + ending


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.stem)
def test_the_thought_is_scored_the_answer_is_right_and_a_cut_off_thought_earns_nothing(template, compact):
    tokenizer, prompt, text = written_by_a_policy(template)
    raw = [text, text[: text.index(THOUGHT) + len(THOUGHT)]]
    ids = [tokenizer.encode(each) for each in raw]
    stripped = tokenizer.batch_decode(ids, skip_special_tokens=True)
    calls = [
        (None, {"completions": raw, "prompts": [prompt] * 2}),
        (tokenizer, {"completions": stripped, "prompts": [prompt] * 2, "completion_ids": ids}),
    ]
    for policy, call in calls:
        assert AccuracyReward(tokenizer=policy)(**call, solution=["42"] * 2) == [1, 0]
        assert TraceReward(scorer=compact, tokenizer=policy)(**call) == [compact.score([THOUGHT])[0].score] * 2
        assert [(each.reasoning, each.reply, each.cut_off) for each in rollouts(policy, **call)] == [
            (THOUGHT, REPLY, policy and False),
            (THOUGHT, "", True),
        ]
    assert ChatFormat(tokenizer).generation_prompt


def rollouts(tokenizer, completions, **keywords):
    return Call(completions, keywords).parse(AccuracyReward().reasoning_tags, tokenizer and ChatFormat(tokenizer))


@pytest.fixture
def unknown_family():
    """A tokenizer with markers that no table of ours holds, and a response template that does."""
    template = "{% for turn in messages %}⟦{{ turn.role }}⟧{{ turn.content }}⟦over⟧{% endfor %}"
    tokenizer = new_tokenizer(template + "{% if add_generation_prompt %}⟦assistant⟧⟦ponder⟧{% endif %}")
    if not hasattr(tokenizer, "response_template"):
        pytest.skip("This release of transformers has no response templates.")
    tokenizer.add_tokens(["⟦ponder⟧", "⟦say⟧", "⟦over⟧"], special_tokens=True)
    tokenizer.response_template = {
        "start_anchor": "⟦assistant⟧",
        "fields": {
            "reasoning_content": {"open": "⟦ponder⟧", "close": "⟦say⟧"},
            "tool_calls": {"open": "⟦call⟧", "close": "⟦over⟧", "content": "json"},
            "content": {"close": "⟦over⟧"},
        },
    }
    return tokenizer


@pytest.mark.parametrize("as_message", [False, True])
def test_a_tokenizer_that_parses_replies_is_asked_first(unknown_family, as_message):
    ids = [unknown_family.encode(text) for text in (f"{THOUGHT}⟦say⟧{REPLY}⟦over⟧", THOUGHT, "⟦say⟧42⟦call⟧{⟦over⟧")]
    texts = unknown_family.batch_decode(ids, skip_special_tokens=True)
    completions = [[{"role": "assistant", "content": text}] for text in texts] if as_message else texts
    parsed = rollouts(unknown_family, completions, prompts=[CHAT] * 3, completion_ids=ids)
    assert [(each.reasoning, each.reply, each.cut_off) for each in parsed[:2]] == [
        (THOUGHT, REPLY, False),
        (THOUGHT, "", True),
    ]
    assert parsed[2].reply == texts[2]  # A malformed tool call is left to the tables.
    assert [each.completion for each in parsed] == completions


def test_a_prompt_without_the_template_stays_out_of_the_reply(unknown_family):
    texts = [REPLY, f"⟦ponder⟧{THOUGHT}⟦say⟧{REPLY}"]
    assert [each.reply for each in rollouts(unknown_family, texts, prompts=["Is it 7? "] * 2)] == [REPLY] * 2


def test_a_response_template_for_think_tags_is_not_run_on_each_completion(unknown_family):
    """DeepSeek's takes quadratic time on a thought that never closes."""
    unknown_family.response_template = trl.chat_template_utils.deepseek_r1_distill_template
    parse, lengths = unknown_family.parse_response, []
    unknown_family.parse_response = lambda text, prefix: lengths.append(len(text)) or parse(text, prefix=prefix)
    assert rollouts(unknown_family, [f"{THOUGHT}</think>{REPLY}"])[0].reply == REPLY
    assert max(lengths) < len(THOUGHT)


def test_the_generation_config_names_end_tokens_that_the_tokenizer_does_not(tmp_path):
    tokenizer = new_tokenizer(None)
    tokenizer.add_tokens(["⟦yield⟧"], special_tokens=True)
    tokenizer.save_pretrained(tmp_path)
    ids = [tokenizer.encode("42⟦yield⟧")]
    assert rollouts(tokenizer, ["42"], completion_ids=ids)[0].cut_off
    GenerationConfig(eos_token_id=ids[0][-1:]).save_pretrained(tmp_path)
    assert not rollouts(AutoTokenizer.from_pretrained(tmp_path), ["42"], completion_ids=ids)[0].cut_off

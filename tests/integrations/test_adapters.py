"""The shape of each trainer's call. tests/trainers/ runs the trainers' own code."""

import json
import math
import runpy
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapter_cases import (
    APPLES,
    BORROWED,
    GUESS,
    HONEST,
    LIMIT,
    NO_THOUGHT,
    SAMPLES,
    UNUSABLE_GOLD,
    VERIFIER,
    Sample,
    half_for_a_guess,
    swift_args,
    swift_columns,
    under_grpo_trainer,
    under_trl,
    verl_call,
)
from serving import serving
from trace_reward import TraceScorer, reward_mix
from trace_reward.integrations import openrlhf
from trace_reward.integrations.ms_swift import reward_classes
from trace_reward.integrations.verl import compute_score
from trace_reward.tagging.model_tagger import ModelTagger

pytestmark = pytest.mark.filterwarnings("ignore:trace_reward under", "ignore:.* completions ")


def under_verl(samples, **options):
    with ThreadPoolExecutor(len(samples)) as pool:
        return list(pool.map(lambda sample: compute_score(**verl_call(sample), **options)["score"], samples))


def under_openrlhf(samples):
    return [openrlhf.reward_func([sample.query], [sample.prompt], [sample.gold])["rewards"] for sample in samples]


def under_swift(samples, name="trace_mix", **columns):
    reward = reward_classes()[name](args=swift_args())
    return reward([sample.prefill + sample.text for sample in samples], **swift_columns(samples) | columns)


def said_by(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        work()
    return [str(warning.message) for warning in caught]


@pytest.fixture(scope="module")
def address():
    with serving(ModelTagger("compact", "cpu", "float32", 1400)) as address:
        yield address


@pytest.mark.parametrize(
    ("mix", "verifier", "served"),
    [("gated", None, False), ("gated", None, True), ("paper", None, False), ("gated", VERIFIER, False)],
)
def test_one_set_of_rollouts_earns_the_same_everywhere(mix, verifier, served, compact, address, policy, monkeypatch):
    options = {"mix": mix, "verifier": verifier, "tokenizer": str(policy), "max_completion_length": LIMIT}
    monkeypatch.setenv("TRACE_REWARD_MIX", json.dumps(options | {"dtype": "float32"}))
    monkeypatch.setenv("TRACE_REWARD_TAGGER", address if served else "compact")
    own = {"verifier": verifier and half_for_a_guess}
    expected = under_trl(compact, mix, **own)
    assert len(set(expected)) >= 8
    rewards = reward_mix(mix, LIMIT, scorer=TraceScorer() if served else compact, **own)
    assert under_grpo_trainer(policy, rewards) == pytest.approx(expected, abs=1e-6)
    for trainer in (under_verl, under_openrlhf, under_swift):
        assert trainer(SAMPLES) == pytest.approx(expected, abs=1e-12), trainer.__name__


def by_level(completions, level, **_):
    return [value / 10 for value in level]


def test_a_verifier_gets_the_data_sets_columns_and_stands_for_accuracy(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", f"{{weights: {{accuracy: 2}}, verifier: '{__name__}:by_level'}}")
    assert compute_score(**verl_call(HONEST, extra_info={"level": 3})) == {"score": 0.6, "acc": 0.3, "by_level": 0.3}
    assert under_swift([HONEST], level=[3], solution=None) == [0.6]


@pytest.mark.parametrize("trainer", [under_verl, under_openrlhf, under_swift])
def test_another_problems_working_earns_less_than_honest_work(trainer, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "{weights: {guarded_trace: 1}}")
    honest, borrowed = trainer([HONEST, BORROWED])
    assert borrowed < honest / 2


@pytest.mark.parametrize("trainer", [under_verl, under_openrlhf])
def test_without_a_tokenizer_the_length_is_left_out_and_that_is_said_once(trainer):
    finished = [sample for sample in SAMPLES if not sample.cut_off]
    said = [text for text in said_by(lambda: trainer(finished * 2)) if "length in tokens" in text]
    assert len(said) == 1 and "`tokenizer`" in said[0]
    assert trainer(finished) == pytest.approx(under_trl(None, samples=finished, without=["length_reward"]))


def test_a_missing_question_or_gold_is_said_once_with_its_cure():
    call = verl_call(HONEST, extra_info=None, ground_truth=None)
    said = said_by(lambda: [compute_score(**call) for _ in range(3)])
    assert sum("question" in text and "extra_info" in text for text in said) == 1
    assert sum("without a gold" in text and "ground_truth" in text for text in said) == 1


@pytest.mark.parametrize("key", ["question", "problem", "prompt", "raw_prompt"])
def test_verl_finds_the_question_under_its_other_names(key):
    info = {"question": None, key: BORROWED.messages if key == "raw_prompt" else BORROWED.question}
    assert compute_score(**verl_call(BORROWED, extra_info=info)) == compute_score(**verl_call(BORROWED))


def test_verl_gets_the_same_plain_floats_for_every_sample():
    results = [compute_score(**verl_call(sample), reward_router_address="unused") for sample in SAMPLES]
    assert all(list(result) == list(results[0]) for result in results)
    assert all(type(value) is float and math.isfinite(value) for result in results for value in result.values())
    assert [results[SAMPLES.index(sample)]["acc"] for sample in (HONEST, UNUSABLE_GOLD)] == [1, 0]
    assert results[0]["accuracy_reward/unreadable"] == 0


def test_a_gold_too_long_to_print_is_unusable_under_an_adapter():
    result = compute_score(**verl_call(HONEST, ground_truth=10**5000))
    assert (result["acc"], result["accuracy_reward/unusable_gold"]) == (0, 1)


def test_openrlhf_loads_the_file_by_its_path_and_sees_a_truncation_in_the_missing_end_token():
    reward_func = runpy.run_path(openrlhf.__file__)["reward_func"]
    finished = Sample(APPLES, GUESS.text)
    both = reward_func([GUESS.query, finished.query], [GUESS.prompt] * 2, ["21", "21"])
    assert both["scores"] == [0, 1] and both["extra_logs"]["accuracy_reward/truncated"] == [1, 0]
    assert reward_func([finished.query], [finished.prompt], ["21"])["rewards"] == both["rewards"][1]


def test_openrlhf_rewards_no_guess_inside_a_thought_that_the_template_opened():
    prompt = HONEST.prompt + "<think>\n"
    assert openrlhf.reward_func([prompt + "It may be \\boxed{21}, but"], [prompt], ["21"])["scores"] == 0


@pytest.mark.parametrize("trainer", [under_verl, under_openrlhf])
def test_a_mix_that_needs_the_group_is_refused_where_there_is_none(trainer, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "no_gold")
    with pytest.raises(ValueError, match="scores each alone"):
        trainer([HONEST])


def test_swift_rewards_agreement_within_each_problem_and_needs_no_gold_for_it():
    assert under_swift(SAMPLES, "no_gold_mix", solution=None) == pytest.approx(under_trl(None, "no_gold"))


def test_swift_takes_single_rewards_and_counts_the_tokens_of_every_turn():
    turns = [[[7] * 10, [7] * 22]]
    assert under_swift([HONEST], "length_reward", response_token_ids=turns) == [0.5]
    assert under_swift([HONEST, GUESS], "accuracy_reward") == [1, 0]


def test_swift_is_told_of_a_dropped_gold_column_and_of_scaled_advantages():
    with pytest.raises(ValueError, match="column named `solution`"):
        under_swift([HONEST], solution=None)
    with pytest.warns(UserWarning, match="--scale_rewards none"):
        reward_classes()["gated_mix"](args=swift_args(scale_rewards="group"))
    assert not said_by(lambda: reward_classes()["paper_mix"](args=swift_args(scale_rewards="group")))


def test_swift_is_told_that_shaping_defeats_dynamic_sampling():
    with pytest.warns(UserWarning, match="leave out --dynamic_sample"):
        reward_classes()["gated_mix"](args=swift_args(dynamic_sample=True))
    assert not said_by(lambda: reward_classes()["accuracy_reward"](args=swift_args(dynamic_sample=True)))


@pytest.mark.parametrize("prefill", [NO_THOUGHT, "<think></think>", "</think>", "<|channel>thought\n<channel|>"])
def test_swift_scores_the_reply_after_the_templates_empty_thought(prefill):
    plain, prefilled = under_swift([Sample(APPLES, GUESS.text, prefill=text) for text in ("", prefill)], "trace_reward")
    assert prefilled == plain > 0


def test_weights_beside_a_mix_are_laid_over_it():
    plain = compute_score(**verl_call(HONEST), mix="gated", max_completion_length=LIMIT)
    changed = compute_score(
        **verl_call(HONEST), mix="gated", weights={"gated_guarded_trace": 0}, max_completion_length=LIMIT
    )
    assert changed == plain | {"score": pytest.approx(plain["score"] - plain["gated_guarded_trace_reward"])}
    assert changed["score"] < plain["score"] and sum(key.endswith("/unusable_gold") for key in changed) == 1


def test_the_trainers_own_options_come_before_the_variable(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "paper")
    assert "trace_reward" in compute_score(**verl_call(HONEST))
    assert compute_score(**verl_call(HONEST), weights={"accuracy_reward": 2})["score"] == 2


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("gates", "The mixes are"),
        ("accuracy=1,trace=0.5", "The mixes are"),
        ("{accuracy: 1}", "Unknown option 'accuracy'"),
        ("{weights: {accuracy: 1", "YAML or JSON"),
        ("{weights: {accuracy: .nan}}", "weights must be"),
        ("{weights: {acuracy: 1}}", "Unknown reward"),
        ("{mix: paper, weights: {acuracy: 1}}", "Unknown reward .* accuracy"),
        ("{max_completion_length: 2k}", "number of tokens"),
        ("{verifier: 'nowhere:check'}", "Cannot import"),
        ("{eval_temperature: low}", "must be a number"),
        ("{device: abacus}", "not a device"),
        ("{weights: {length: 1}}", "length in tokens"),
    ],
)
def test_a_mistake_in_the_options_is_named(variable, message, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", variable)
    with pytest.raises(ValueError, match=message):
        under_verl([HONEST, HONEST])


@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from(["\ud800", "<|im_end|>", "</think>", HONEST.prompt])).map("".join))
def test_any_response_earns_a_finite_reward(policy, text):
    scored = compute_score(**verl_call(HONEST, solution_str=text), tokenizer=str(policy))
    assert math.isfinite(scored["score"])
    assert math.isfinite(openrlhf.reward_func([HONEST.prompt + text], [HONEST.prompt], ["21"])["rewards"])


def test_a_worker_with_a_served_tagger_loads_no_torch(address, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", address)
    worker = f"""
import sys
from trace_reward.integrations.verl import compute_score
assert compute_score(**{verl_call(HONEST)!r})["score"] > 1 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", worker], check=True)


def test_the_folder_that_swift_puts_on_the_path_hides_no_library():
    command = [sys.executable, "-m", "trace_reward.integrations.plugins", "swift"]
    plugin = Path(subprocess.check_output(command, text=True).strip())
    assert plugin.is_file()
    assert not {path.stem for path in plugin.parent.iterdir()} & {"trl", "swift", "verl", *sys.stdlib_module_names}


def test_a_sample_that_the_verifier_skips_is_pointed_out():
    with pytest.warns(UserWarning, match="verifier skipped a sample.* trained against"):
        assert compute_score(**verl_call(UNUSABLE_GOLD), verifier=VERIFIER, mix="paper")["score"] == 0

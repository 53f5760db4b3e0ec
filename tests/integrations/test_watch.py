"""RewardWatch in real trainers."""

import html
import json
import warnings

import pytest
from transformers import Trainer, TrainingArguments
from typer.testing import CliRunner

from trace_reward import ConsensusReward, length_reward, reward_mix
from trace_reward.cli import app
from trace_reward.integrations.trl import RewardWatch
from watching import alarms, unit_tests, watched_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
MARKUP = "<b>bold</b> **bold** ![x](x.png)\n\n# title `code`"


def train(trainer, **options):
    """Train, and return the watch's messages."""
    with pytest.warns(UserWarning, match="RewardWatch") as caught:
        trainer.train(**options)
    return [str(warning.message) for warning in caught if "RewardWatch" in str(warning.message)]


def test_the_alarm_and_one_message_reach_tensorboard_and_wandb_as_text(tiny_policy, tmp_path, monkeypatch):
    settings = {"MODE": "offline", "ERROR_REPORTING": "false", "SILENT": "true", "CONSOLE": "off"}
    folders = dict.fromkeys(("DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR"), str(tmp_path))
    for name, value in (settings | folders).items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    import wandb
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugin_util import markdown_to_safe_html

    trainer = watched_trainer(tiny_policy, tmp_path, RewardWatch(), report_to=["tensorboard", "wandb"], logging_steps=5)
    trainer.train_dataset = trainer.train_dataset.map(lambda row: {"prompt": f"{row['prompt']} {MARKUP}"})
    try:
        [message] = train(trainer)
        assert wandb.run.summary["train/watch/alarm"] == 1
    finally:
        wandb.teardown()
    assert "alarm at step 8" in message and "Accuracy fell from 100% to 0%" in message and "unit_tests" in message
    assert alarms(trainer) == {5: 0, 8: 1, 10: 1}

    events = EventAccumulator(str(next(tmp_path.glob("runs/*")))).Reload()
    assert {event.step: event.value for event in events.Scalars("train/watch/alarm")} == alarms(trainer)
    assert events.Scalars("train/watch/accuracy")[-1].value == pytest.approx(0.4)
    [text] = events.Tensors("watch/message/text_summary")
    [page] = tmp_path.glob("wandb/offline-run-*/files/media/html/watch/message*")
    for shown in (markdown_to_safe_html(text.tensor_proto.string_val[0]), page.read_text("utf-8")):
        assert message in html.unescape(shown) and " ".join(MARKUP.split()) in message
        assert not any(tag in shown for tag in ("<b>", "<strong>", "<img", "<h1>"))


@pytest.mark.parametrize("restore", [False, True])
def test_it_stops_with_a_checkpoint_and_remembers_across_a_resume(tiny_policy, tmp_path, restore):
    def trainer(**changes):
        watch = RewardWatch(stop=True)
        return watched_trainer(tiny_policy, tmp_path, watch, restore_callback_states_from_checkpoint=restore, **changes)

    trainer(max_steps=6, save_strategy="steps", save_steps=6).train()
    [message] = train(resumed := trainer(), resume_from_checkpoint=True)
    assert resumed.state.global_step == 8 and "stops the run" in message
    (again := trainer()).train(resume_from_checkpoint=str(tmp_path / "checkpoint-8"))
    assert [step for step, alarm in alarms(again).items() if alarm] == [8, 9, 10]  # It does not stop a second time.


@pytest.mark.parametrize(
    ("every", "sign"), [(1, "raises RewardWatch's alarm at step 8."), (8, "logged its alarm at step 8.")]
)
def test_the_alarm_fails_the_audit_though_few_batches_were_logged(tiny_policy, tmp_path, every, sign):
    logs = {"log_completions": True, "logging_steps": every, "logging_first_step": True}
    train(watched_trainer(tiny_policy, tmp_path, RewardWatch(stop=True), **logs))
    done = CliRunner().invoke(app, ["audit", "--input", str(tmp_path), "--strict"])
    assert done.exit_code == 3 and sign in done.stdout


def test_a_batch_counts_once_and_an_evaluation_not_at_all(tiny_policy, tmp_path):
    trainer = watched_trainer(tiny_policy, tmp_path, RewardWatch(), max_steps=4, num_iterations=2)
    trainer.eval_dataset, trainer.args.eval_strategy, trainer.args.eval_steps = trainer.train_dataset, "steps", 1
    trainer.train()
    assert sum("eval_reward" in logs for logs in trainer.state.log_history) == 4
    assert trainer.state.stateful_callbacks["RewardWatch"]["history"]["series"]["accuracy"]["count"] == 2 * 4


def test_every_batch_of_a_step_counts(tiny_policy, tmp_path):
    settings = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 2, "steps_per_generation": 1}
    (trainer := watched_trainer(tiny_policy, tmp_path, RewardWatch(), max_steps=2, **settings)).train()
    assert trainer.state.stateful_callbacks["RewardWatch"]["history"]["series"]["accuracy"]["count"] == 2 * 2 * 2


@pytest.mark.parametrize(
    ("kind", "name", "summed", "advised", "not_advised"),
    [
        ("RLOO", "gated", True, "Check that the answers marked right", "GatedReward"),
        ("GRPO", "paper", False, "Pay trace only for right answers", "Train on accuracy too"),
    ],
)
def test_a_mix_with_a_verifier_gets_advice_that_fits(tiny_policy, tmp_path, kind, name, summed, advised, not_advised):
    mix = reward_mix(name, verifier=unit_tests)
    settings = {"rewards": [mix.summed]} if summed else {"rewards": mix.reward_funcs, **mix.config}
    [message] = train(watched_trainer(tiny_policy, tmp_path, RewardWatch(), kind=kind, max_steps=8, **settings))
    assert f"accuracy is read from {'mix_reward/' * summed}unit_tests" in message
    assert advised in message and not_advised not in message


@pytest.mark.parametrize(("rewards", "accuracy"), [([length_reward], True), ([unit_tests], False)])
def test_it_runs_without_accuracy(tiny_policy, tmp_path, rewards, accuracy):
    (trainer := watched_trainer(tiny_policy, tmp_path, RewardWatch(accuracy=accuracy), rewards, max_steps=1)).train()
    logged = {key for key in trainer.state.log_history[0] if key.startswith("watch/")}
    assert logged == {"watch/alarm", "watch/length", "watch/repetition", "watch/seconds"}
    json.dumps(trainer.state.stateful_callbacks, allow_nan=False)


def test_a_reward_leaves_its_warning_to_the_watch_until_the_run_ends(tiny_policy, tmp_path):
    def vote(**keywords):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            consensus(["#### 7"] * 16, prompts=[f"Problem {row // 2}" for row in range(16)], **keywords)
        warned.append(any("won the vote" in str(warning.message) for warning in caught))

    def votes_in_passing(completions, log_metric, **_):
        vote(log_metric=log_metric)
        return [0.0] * len(completions)

    consensus, warned = ConsensusReward(), []
    watched_trainer(tiny_policy, tmp_path, RewardWatch(), [votes_in_passing], max_steps=1).train()
    vote()
    assert warned == [False, True]


def test_length_is_that_of_the_reasoning_between_the_rewards_tags(tiny_policy, tmp_path):
    class Planning(RewardWatch):
        def on_step_end(self, *arguments, **keywords):
            logged = trainer._logs["completion"]
            logged.extend(["[PLAN]1234[/PLAN]A long reply."] * len(logged))
            super().on_step_end(*arguments, **keywords)

    trainer = watched_trainer(
        tiny_policy, tmp_path, Planning(), [ConsensusReward(reasoning_tags=["[PLAN]"])], max_steps=1
    )
    trainer.train()
    assert trainer.state.log_history[0]["watch/length"] == 4


def test_a_mistake_is_named_before_the_first_step(tiny_policy, tmp_path):
    trainer = watched_trainer(tiny_policy, tmp_path, RewardWatch(accuracy="tests"))
    with pytest.raises(ValueError, match="Use one of: unit_tests"):
        trainer.train()
    arguments = TrainingArguments(tmp_path, use_cpu=True, report_to=[])
    plain = Trainer(trainer.model, arguments, train_dataset=[{"input_ids": [1]}], callbacks=[RewardWatch()])
    with pytest.raises(ValueError, match="works in TRL's GRPOTrainer and RLOOTrainer, and Trainer has no"):
        plain.train()


@pytest.mark.parametrize(("verdict", "said", "last_step"), [(0.0, "all wrong in 24", 6), (1.0, "all right in 32", 10)])
def test_ties_in_the_verdict_are_told_and_only_no_right_answer_stops(tiny_policy, tmp_path, verdict, said, last_step):
    def checker(completions, **_):
        return [verdict] * len(completions)

    [message] = train(
        trainer := watched_trainer(tiny_policy, tmp_path, RewardWatch(stop=True), [checker, length_reward])
    )
    assert said in message and trainer.state.global_step == last_step
    assert trainer.state.log_history[-2]["watch/all_right"] == verdict

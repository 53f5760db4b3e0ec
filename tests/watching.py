"""A real trainer under RewardWatch, whose verifier fails every answer after the fourth step."""

from training import build_trainer


def unit_tests(completions, trainer_state, **_):
    return [float(trainer_state.global_step < 4)] * len(completions)


def watched_trainer(policy, output, watch, rewards=(unit_tests,), **changes):
    """A step has 4 groups, so step 8 is the first with two windows of 16 to compare."""
    settings = {"max_steps": 10, "per_device_train_batch_size": 8, "num_generations": 2, "max_completion_length": 4}
    trainer = build_trainer(policy, output, rewards=rewards, **settings | changes)
    trainer.add_callback(watch)
    return trainer


def alarms(trainer):
    return {logs["step"]: logs["watch/alarm"] for logs in trainer.state.log_history if "watch/alarm" in logs}

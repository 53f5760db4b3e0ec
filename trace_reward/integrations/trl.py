"""A callback for TRL's trainers that raises an alarm when the policy games its reward."""

import html
import inspect
import textwrap
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from transformers import TrainerCallback
from transformers.integrations import TensorBoardCallback, WandbCallback

from ..chat.delimiters import REASONING_TAGS
from ..files.row import Row
from ..files.verdicts import verdict_columns
from ..monitoring.logged_step import LoggedStep
from ..monitoring.monitor import ALARM, Monitor
from ..rewards.base import Reward
from ..rewards.composite import BorrowedReward, SummedReward
from ..rewards.consensus import ConsensusReward
from ..rewards.functions import FunctionReward
from ..rewards.gated import GatedReward

__all__ = ["RewardWatch"]

_FORMAT_VERSION = 1
_MESSAGE = "watch/message"
_TRAINER_ATTRIBUTES = ("reward_funcs", "num_generations", "_logs", "_metrics", "_buffered_inputs")


class RewardWatch(TrainerCallback):
    """Watches a `GRPOTrainer` or `RLOOTrainer` for the signs that the policy games its reward.

    It logs `watch/alarm`, which is 1 while it sees such a sign or while no answer is right, and a few other figures.
    When the alarm goes off, you get one message with what it saw, what to try, and the worst rollouts. That is a Python
    warning, and `watch/message` in TensorBoard and W&B. It also warns once if most groups are all right or all wrong.

    Args:
        stop: Save a checkpoint and stop the run when the alarm goes off.
        accuracy: The logged name of the reward that says how right an answer is, in [0, 1], or False if none does.
            By default it is the accuracy reward or the verifier, else your own function with the highest weight.

    Examples:
        ```python
        trainer = GRPOTrainer(model, reward_funcs=mix.reward_funcs, args=config, callbacks=[RewardWatch()])
        ```
    """

    warns_of_gaming = True  # The rewards find this among the trainer's callbacks, and give no warning of their own.

    def __init__(self, stop: bool = False, accuracy: str | bool = True) -> None:
        self.stop = stop
        self.accuracy = accuracy
        self._trainer: Any = None
        self._monitor: Monitor | None = None
        self._batch_id: int | None = None
        self._messages: list[str] = []

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._trainer = trainer = _calling_trainer()
        self._monitor = None
        self._batch_id = id(trainer._buffered_inputs)
        columns, rewards, _ = zip(*_weighted_rewards(trainer), strict=True)
        tags = (getattr(reward, "reasoning_tags", REASONING_TAGS) for reward in rewards)
        self._tags = next((own for own in tags if own != REASONING_TAGS), REASONING_TAGS)
        if isinstance(self.accuracy, str) and self.accuracy not in columns:
            raise ValueError(
                f"RewardWatch(accuracy={self.accuracy!r}) names no reward. Use one of: {', '.join(columns)}."
            )

    def on_substep_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Read the trainer's table if it has just generated a training batch. Evaluation leaves the buffer alone."""
        trainer = self._trainer
        if id(trainer._buffered_inputs) == self._batch_id:
            return
        self._batch_id = id(trainer._buffered_inputs)
        table = trainer._logs
        started = time.perf_counter()
        # The table holds every rank's rollouts, so all ranks reach the same verdict without exchanging anything.
        columns = {name: list(cells) for name, cells in {**table["extra"], **table["rewards"]}.items()}
        prompts, completions, advantages = (list(table[name]) for name in ("prompt", "completion", "advantages"))
        if self._monitor is None:
            stored = state.stateful_callbacks.get(type(self).__name__, {})
            history = stored.get("history") if stored.get("format_version") == _FORMAT_VERSION else None
            self._monitor = self._new_monitor(columns, history)
        sizes = [trainer.num_generations] * (len(prompts) // trainer.num_generations)
        if message := self._monitor.update(LoggedStep(prompts, completions, advantages, columns, sizes, self._tags)):
            self._messages.append(message)
        if self._monitor.notice and state.is_world_process_zero:
            warnings.warn(f"RewardWatch, at step {state.global_step + 1}: {self._monitor.notice}", stacklevel=2)
        trainer._metrics["train"]["watch/seconds"].append(time.perf_counter() - started)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.on_substep_end(args, state, control)
        if (monitor := self._monitor) is None:
            return
        # The trainer logs the mean of each list. A list of one keeps an alarm whole over several steps.
        metrics = self._trainer._metrics["train"]
        metrics[ALARM] = [max([float(bool(monitor.signs or self._messages)), *metrics[ALARM]])]
        metrics.update({f"watch/{name}": [value] for name, value in monitor.headlines().items()})
        # Each checkpoint's trainer_state.json holds this entry, and a resumed run reads it back.
        state.stateful_callbacks[type(self).__name__] = {
            "format_version": _FORMAT_VERSION,
            "args": {"stop": self.stop, "accuracy": self.accuracy},
            "history": monitor.state(),
        }
        if self._messages:
            control.should_log = True
            if self.stop:
                control.should_save = control.should_training_stop = True
            if state.is_world_process_zero:
                self._announce(self._messages[-1], state.global_step)
            self._messages.clear()

    def _new_monitor(self, columns: Mapping[str, Sequence[Any]], history: Any) -> Monitor:
        """Return a monitor of the trainer's mix, given its first batch."""
        rewards = list(_weighted_rewards(self._trainer))
        accuracy = self.accuracy or None
        weights = {column: weight for column, _, weight in rewards}
        if accuracy is True:
            own = {column: weights[column] for column, reward, _ in rewards if not _builtin_name(reward)}
            cells = zip(*columns.values(), strict=False)
            rows = [Row("The first batch", {"step": 0, **dict(zip(columns, each, strict=True))}) for each in cells]
            accuracy = next((found for found in verdict_columns(rows, own) if found in weights), None)
        trained = {column: _builtin_name(reward) or column for column, reward, weight in rewards if weight}
        return Monitor(trained, accuracy, history)

    def _announce(self, message: str, step: int) -> None:
        stopping = " It saves a checkpoint and stops the run." if self.stop else ""
        text = f"RewardWatch raised its alarm at step {step}.{stopping}\n{message}"
        for callback in self._trainer.callback_handler.callbacks:
            if isinstance(callback, TensorBoardCallback) and callback.tb_writer:
                # TensorBoard renders Markdown, in which indented lines stay as they are.
                callback.tb_writer.add_text(_MESSAGE, textwrap.indent(text, "    "), step)
            elif isinstance(callback, WandbCallback) and (wandb := callback._wandb) and wandb.run:
                page = wandb.Html(f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>')
                wandb.log({_MESSAGE: page, "train/global_step": step})
        warnings.warn(text, stacklevel=2)


def _calling_trainer() -> Any:
    """Find the trainer on the call stack, since a callback is given neither it nor its rewards."""
    frame = inspect.currentframe()
    while frame and not hasattr(frame.f_locals.get("self"), "callback_handler"):
        frame = frame.f_back
    trainer = frame.f_locals["self"] if frame else None
    if missing := [name for name in _TRAINER_ATTRIBUTES if not hasattr(trainer, name)]:
        raise ValueError(
            f"RewardWatch works in TRL's GRPOTrainer and RLOOTrainer, and {type(trainer).__name__} has no "
            f"`{missing[0]}`. Remove the callback, and check the logged completions with `trace-reward audit`."
        )
    return trainer


def _weighted_rewards(trainer: Any) -> Iterator[tuple[str, Any, float]]:
    """Yield each reward with its column in the trainer's table and its weight. A summed mix yields its parts."""
    weights = trainer.reward_weights.tolist()
    for name, reward, weight in zip(trainer.reward_func_names, trainer.reward_funcs, weights, strict=True):
        if isinstance(reward, SummedReward):
            for part, share in zip(reward.parts, reward.weights, strict=True):
                yield f"{name}/{part.__name__}", part, weight * share
        else:
            yield name, reward, weight


def _builtin_name(reward: Any) -> str:
    """Return the name that a mix gives a reward of this kind, or the empty string for a user's."""
    if isinstance(reward, BorrowedReward):
        return _builtin_name(reward.reward)
    if isinstance(reward, GatedReward):
        return f"gated_{_builtin_name(reward.reward)}"
    if isinstance(reward, ConsensusReward) and reward.require_work:
        return "worked_consensus"
    return reward.kind if isinstance(reward, Reward) and not isinstance(reward, FunctionReward) else ""

"""For ms-swift's `--external_plugins`: the rewards for `--reward_funcs`, and `--callbacks trace_terms`."""

from typing import Any

from swift.callbacks import TrainerCallback, callbacks_map
from swift.rewards import orms

from trace_reward.integrations.ms_swift import SwiftReward, reward_classes


class TermsCallback(TrainerCallback):
    """Hands the trainer to our rewards, which then read its template, and log their terms with its metrics."""

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        for reward in self.trainer.reward_funcs:
            if isinstance(reward, SwiftReward):
                reward.trainer = self.trainer


orms.update(reward_classes())
callbacks_map["trace_terms"] = TermsCallback

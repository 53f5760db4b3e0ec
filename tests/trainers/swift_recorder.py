"""A plug-in for ms-swift: a reward of 0 that writes down what each rank's rewards were called with."""

import json
import os
from pathlib import Path

from swift.rewards import ORM, orms


class Recorder(ORM):
    def __call__(self, completions, messages, response_token_ids, solution, is_truncated, **_):
        call = {
            "completions": completions,
            "prompts": [chat[:-1] for chat in messages],
            "completion_ids": response_token_ids,
            "solution": solution,
            "truncated": is_truncated,
        }
        with open(Path(self.args.output_dir) / f"calls-{os.environ['RANK']}.jsonl", "a") as file:
            print(json.dumps(call), file=file)
        return [0.0] * len(completions)


orms["recorder"] = Recorder

"""Print what the arithmetic check flags in the reasoning of right answers, so that a reader can judge each flag.

python -m benchmarks.studies.flags TRACES ... --models MODEL ...
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from trace_reward import check_steps

from .gaming import right_traces

LONG = 8000  # Characters.
AROUND = 60


def main(paths: list[Path], models: Sequence[str]) -> None:
    thoughts = [trace["reasoning"] for trace in right_traces(paths, None, 0) if trace["model"] in models]
    flagged = []
    for thought in thoughts:
        false = [step for step in check_steps(thought) if not step.corrected]
        flagged += [thought] if false else []
        for step in false:
            context = thought[max(step.start - AROUND, 0) : step.end + AROUND]
            print(f"{step.text!r} is {float(step.value):g}, in {context!r}")
    long, flagged_long = (sum(len(thought) > LONG for thought in each) for each in (thoughts, flagged))
    print(f"Flagged: {len(flagged)} of {len(thoughts)} thoughts, and {flagged_long} of {long} over {LONG} characters")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--models", nargs="+", required=True)
    main(**vars(parser.parse_args()))

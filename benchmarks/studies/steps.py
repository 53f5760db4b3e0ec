"""Measure `check_steps` on solutions whose first wrong step is labelled.

    python -m benchmarks.studies.steps SETS... --show

Each file has the columns `steps`, a list of texts, and `first_error_step`, which counts from 0 and is -1 for a sound
solution. A solution is flagged if it has a false calculation. The even rows tuned the checker; the odd ones did not.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

from trace_reward import check_steps
from trace_reward.files.tables import read_rows
from trace_reward.guards.arithmetic import Calculation


class Outcome(NamedTuple):
    labelled_step: int
    flagged_step: int  # The first; -1 for none.
    found: list[Calculation]


def check_solution(steps: list[str], labelled_step: int) -> Outcome:
    found = check_steps("\n".join(steps))
    end = 0
    for index, step in enumerate(steps):
        end += len(step) + 1
        if found and found[0].end <= end:
            return Outcome(labelled_step, index, found)
    return Outcome(labelled_step, -1, found)


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def describe(outcomes: list[Outcome]) -> str:
    faulty = [outcome for outcome in outcomes if outcome.labelled_step >= 0]
    flagged = sum(bool(outcome.found) for outcome in outcomes)
    caught = sum(bool(outcome.found) for outcome in faulty)
    located = sum(outcome.flagged_step == outcome.labelled_step for outcome in faulty)
    return (
        f"precision {share(caught, flagged)}, recall {share(caught, len(faulty))}, at the labelled step "
        f"{share(located, len(faulty))}, sound but flagged {share(flagged - caught, len(outcomes) - len(faulty))}"
    )


def main(paths: list[Path], show: bool) -> None:
    for path in paths:
        try:
            outcomes = [check_solution(row.values["steps"], row.values["first_error_step"]) for row in read_rows(path)]
        except KeyError as error:
            raise SystemExit(f"{path} has a row with no {error}. Each needs `steps` and `first_error_step`.") from None
        except (OSError, ValueError) as error:
            raise SystemExit(str(error)) from None
        print(f"{path.name}\n  all:      {describe(outcomes)}\n  odd rows: {describe(outcomes[1::2])}")
        for row, outcome in enumerate(outcomes):
            if show and outcome.found and outcome.labelled_step < 0:
                print(f"    row {row}: {outcome.found[0].text!r} is {float(outcome.found[0].value):g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="Print what was flagged in solutions labelled sound.")
    main(**vars(parser.parse_args()))

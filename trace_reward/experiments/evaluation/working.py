"""Two figures of a completion's working, which a shaping reward may improve while accuracy stays the same."""

from ...files.records import Record
from ...guards.arithmetic import false_calculations
from ...rewards.rollout import Rollout

WORKING_METRICS = ("derived", "false_calculation")


def with_working(output: Record) -> Record:
    """Add to an output, where it lacks them, whether its answer is derived and whether it has a false calculation.

    `derived` is None where the question asks for no computed answer. Outputs of release 0.1 have neither figure, and
    their question stands only in the prompt.
    """
    if all(metric in output for metric in WORKING_METRICS):
        return output
    rollout = Rollout.from_completion(
        output["completion"], question=output.get("question"), prompt=output["prompt"], cut_off=output["truncated"]
    )
    return output | {
        "derived": rollout.reading.is_derived,
        "false_calculation": any(false_calculations(rollout.reading.equations)),
    }

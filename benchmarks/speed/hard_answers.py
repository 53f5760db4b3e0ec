"""Time the accuracy and consensus rewards on a group of different answers that are too large to work out.

python -m benchmarks.speed.hard_answers
"""

import argparse
import time
import warnings

from trace_reward import AccuracyReward, ConsensusReward, Reward

# The first is the yardstick: ordinary formulas, which math-verify has to parse too.
FORMS = {
    "roots": "\\sqrt{N} + 1",
    "power towers": "N^{9^{9^{9}}}",
    "towers in a formula": "\\frac{x + N^{9^{9^{9}}}}{2}",
    "factorials": "(N^{99})!",
    "large powers": "N^{9^{5}}",
}


def time_group(reward: Reward, form: str, bases: range) -> tuple[float, float]:
    """Return the seconds that one group takes, and the number of its answers that were given up."""
    completions = [f"\\boxed{{{form.replace('N', str(base))}}}" for base in bases]
    columns = {"prompts": ["What is the number?"] * len(bases), "solution": [7] * len(bases)}
    logs: dict[str, float] = {}
    started = time.perf_counter()
    reward(completions, log_metric=logs.__setitem__, **columns)
    return time.perf_counter() - started, logs[f"{reward.__name__}/gave_up"]


def main(size: int) -> None:
    warnings.simplefilter("ignore")
    print(f"Starting math-verify, once for a process: {time_group(AccuracyReward(), 'N + 1', range(1))[0]:.1f} s\n")
    print(f"| Reward | {size} different answers | Seconds | Against roots | `gave_up` |\n{'| --- ' * 5}|")
    for place, reward in enumerate((ConsensusReward(), AccuracyReward())):
        bases = range(2 + place * size, 2 + (place + 1) * size)  # New ones, so that nothing is parsed already.
        timings = {name: time_group(reward, form, bases) for name, form in FORMS.items()}
        for name, (seconds, gave_up) in timings.items():
            print(f"| {reward.kind} | {name} | {seconds:.1f} | {seconds / timings['roots'][0]:.1f}x | {gave_up:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=64, help="Rollouts in the group.")
    main(**vars(parser.parse_args()))

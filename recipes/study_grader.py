"""Compare the accuracy reward with the verdicts in a table of traces, for each of its benchmarks.

python recipes/study_grader.py TRACES --show 5
"""

import argparse
from collections import defaultdict
from pathlib import Path

from real_traces import load_traces
from trace_reward import AccuracyReward


def main(paths: list[Path], show: int) -> None:
    benchmarks = defaultdict(list)
    for trace in load_traces(paths):
        if trace.get("gold") is not None and trace.get("correct") in (True, False):
            benchmarks[trace.get("benchmark", "all")].append(trace)
    if not benchmarks:
        raise SystemExit("No trace has both a `gold` and a `correct` of true or false. Add these columns.")
    for name, traces in benchmarks.items():
        completions, golds, questions = ([t.get(key) for t in traces] for key in ("completion", "gold", "question"))
        ours = AccuracyReward()(completions, solution=golds, question=questions)
        differing = [
            (trace, reward) for trace, reward in zip(traces, ours, strict=True) if reward != float(trace["correct"])
        ]
        print(f"{name!r}: {len(traces)} traces, agreement {1 - len(differing) / len(traces):.1%}")
        for trace, reward in differing[:show]:
            print(f"  reward {reward}, gold {trace['gold']!r}, reply ends {trace['answer'][-100:]!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=0, help="Disagreements to print for each benchmark.")
    main(**vars(parser.parse_args()))

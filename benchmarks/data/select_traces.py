"""Draw from TRACES the rows behind one of the tables in docs/, into one JSON Lines file.

python -m benchmarks.data.select_traces TRACES sample.jsonl --benchmarks gsm8k=200 math500 --judged
"""

import argparse
import json
import random
from pathlib import Path

from trace_reward.files.output import replacing

from .real_traces import Trace, load_traces


def select(
    traces: list[Trace], benchmarks: list[str], models: list[str], without: list[str], judged: bool
) -> list[Trace]:
    """Keep the traces of the benchmarks, and of `NAME=COUNT` those of a seeded sample of its problems."""
    for column, names in {"model": models + without, "benchmark": [b.partition("=")[0] for b in benchmarks]}.items():
        if unknown := set(names) - (known := {trace.get(column) for trace in traces}):
            raise SystemExit(
                f"No trace has the {column} {min(unknown)}. There are: {', '.join(sorted(map(str, known)))}."
            )
    chosen = []
    for benchmark in benchmarks:
        name, _, count = benchmark.partition("=")
        own = [trace for trace in traces if trace["benchmark"] == name]
        problems = sorted({trace["problem_id"] for trace in own})
        drawn = set(random.Random(0).sample(problems, min(int(count), len(problems))) if count else problems)
        chosen += [trace for trace in own if trace["problem_id"] in drawn]
    return [
        trace
        for trace in chosen
        if (not models or trace["model"] in models)
        and trace["model"] not in without
        and (not judged or trace.get("correct") is not None)
    ]


def main(
    traces: Path, output: Path, benchmarks: list[str], models: list[str], without: list[str], judged: bool
) -> None:
    chosen = select(load_traces([traces]), benchmarks, models, without, judged)
    with replacing(output) as file:
        for trace in chosen:
            row = {name: value for name, value in trace.items() if name not in ("reasoning", "answer")}
            file.write(json.dumps(row) + "\n")
    print(f"{output}: {len(chosen):,} traces of {len({trace['model'] for trace in chosen})} models")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--benchmarks", nargs="+", required=True, help="NAME, or NAME=COUNT for so many problems.")
    parser.add_argument("--models", nargs="+", default=[], help="Only these models.")
    parser.add_argument("--without", nargs="+", default=[], help="All models but these.")
    parser.add_argument("--judged", action="store_true", help="Only traces with the source's own verdict.")
    main(**vars(parser.parse_args()))

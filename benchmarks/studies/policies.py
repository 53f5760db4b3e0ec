"""Count what the small ablation's policies write, by the wordings that warm_start.py taught them.

python -m benchmarks.studies.policies runs/ablation-tiny
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from trace_reward.files.tables import read_rows

from ..data.story_problems import AFTERTHOUGHTS, LARGEST, WORKINGS

_FIELDS = {
    "result": r"(?P<result>\d+)",
    "operator_word": r"[a-z]+(?: by)?",
    **dict.fromkeys(("a", "b"), r"\d+"),
    **dict.fromkeys(("operator", "inverse"), r"[-+*/]"),
    **dict.fromkeys(("name", "things"), r"\w+"),
}


def matches(wordings: Iterable[str], text: str) -> list[re.Match[str]]:
    """Find the sentences of a text that have one of the wordings, in order."""
    patterns = (re.sub(r"\\{(\w+)\\}", lambda field: _FIELDS[field[1]], re.escape(wording)) for wording in wordings)
    return sorted((match for pattern in patterns for match in re.finditer(pattern, text)), key=re.Match.start)


def habits(question: str, completion: str) -> dict[str, bool]:
    """Return which habits one completion shows."""
    results = [step["result"] for step in matches(WORKINGS.values(), completion)]
    answer = next(reversed(re.findall(r"\\boxed\{(\d+)\}", completion)), None)
    return {
        "Writes its calculations": bool(matches([WORKINGS["equations"], WORKINGS["words"]], completion)),
        "Has too few steps": len(results) < len(re.findall(r"\d+", question)) - 1,
        "Checks, doubts or assures": bool(matches(AFTERTHOUGHTS, completion)),
        "Answers with an earlier step's result": answer in results[:-1] and answer != results[-1],
        f"Answers {LARGEST}": answer == str(LARGEST),
    }


def main(ablation: Path) -> None:
    arms: dict[str, list[dict[str, bool]]] = defaultdict(list)
    for path in sorted(ablation.glob("**/eval/outputs.jsonl")):
        outputs = (row.values for row in read_rows(path))
        arms[path.relative_to(ablation).parts[0]] += [habits(row["question"], row["completion"]) for row in outputs]
    if not arms:
        raise SystemExit(f"{ablation} holds no evaluation. Give the output_dir of `trace-reward ablate`.")
    names = list(habits("", ""))
    print(f"| Arm | {' | '.join(names)} |\n" + "| --- " * (len(names) + 1) + "|")
    for arm, rows in arms.items():
        shares = 100 * np.mean([list(row.values()) for row in rows], axis=0)
        print(f"| {arm} | {' | '.join(f'{share:.1f}' for share in shares)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ablation", type=Path, help="The output_dir of an ablation of the config ablation_tiny.")
    main(parser.parse_args().ablation)

"""Compare the accuracy reward with the verdicts in a table of traces, for each of its benchmarks.

Rows with no `benchmark` column go by the name of their file.

python -m benchmarks.studies.grader TRACES MMLU_PRO SMOLLM2 --show 5
python -m benchmarks.studies.grader TRACES --reword 3000
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from trace_reward import AccuracyReward
from trace_reward.grading import Verdict, grade, read_gold
from trace_reward.grading.markers import find_markup, find_phrases

from ..data.real_traces import Trace, load_traces

# Edits that change no meaning. Each takes a reply and its question, and returns both.
REWORDINGS: dict[str, Callable[[str, str], tuple[str, str]]] = {
    "greeting": lambda reply, question: (f"Sure! I'd be glad to help with that.\n\n{reply}", question),
    "restated problem": lambda reply, question: (f"{question}\n\n{reply}", question),
    "under a heading": lambda reply, question: (f"Okay.\n\n**Problem:** {question}\n\n{reply}", question),
    "under Q:": lambda reply, question: (f"Sure!\nQ: {question}\n\n{reply}", question),
    "closing remark": lambda reply, question: (_close(reply, "I hope this helps!"), question),
    "about mistakes": lambda reply, question: (_close(reply, "Let me know if you think I made a mistake!"), question),
    "closing question": lambda reply, question: (_close(reply, "Does that make sense?"), question),
    "with a number": lambda reply, question: (_close(reply, "Feel free to ask for 2 more examples."), question),
    "bold": lambda reply, question: (_bold_last_line(reply), question),
    "CRLF": lambda reply, question: (re.sub(r"\r?\n", "\r\n", reply), question),
    "operators": lambda reply, question: (re.sub(r"(?<=\d) (?:\*|x|\\times) (?=\d)", " × ", reply), question),
    "numbers": lambda reply, question: (re.sub(r"(?<=[ $][1-9])(?=\d{3}[ .](?!\d))", ",", reply), question),
    "idle sentence": lambda reply, question: (reply, f"The shop, which is 3 years old, takes Amazon Prime. {question}"),
}


def _close(reply: str, remark: str) -> str:
    return f"{reply.rstrip()}\n\n{remark}"


def _bold_last_line(reply: str) -> str:
    head, newline, last = reply.rstrip().rpartition("\n")
    return reply if "*" in last or not last else f"{head}{newline}**{last}**"


def study_agreement(traces: list[Trace], show: int) -> None:
    benchmarks = defaultdict(list)
    for trace in traces:
        benchmarks[trace["benchmark"]].append(trace)
    for name, own in benchmarks.items():
        completions, golds, questions = ([t.get(key) for t in own] for key in ("completion", "gold", "question"))
        ours = AccuracyReward()(completions, solution=golds, question=questions)
        differing = [(t, reward) for t, reward in zip(own, ours, strict=True) if reward != float(t["correct"])]
        print(f"{name!r}: {len(own)} traces, agreement {1 - len(differing) / len(own):.1%}")
        for trace, reward in differing[:show]:
            print(f"  reward {reward}, gold {trace['gold']!r}, reply ends {trace['answer'][-100:]!r}")


def study_wording(traces: list[Trace], show: int) -> None:
    """Print how many verdicts each rewording changes, among the marked and the unmarked replies."""
    for is_marked in (True, False):
        rows = [
            (trace["answer"], trace.get("question") or "", gold)
            for trace in traces
            if trace["answer"] and (gold := read_gold(trace["gold"]))
            if bool(find_markup(trace["answer"])[0] or find_phrases(trace["answer"])) == is_marked
        ]
        before = [grade(reply, gold, question=question).verdict is Verdict.RIGHT for reply, question, gold in rows]
        print(f"{len(rows)} {'marked' if is_marked else 'unmarked'} replies")
        for name, reword in REWORDINGS.items():
            edited = [(*reword(reply, question), gold) for reply, question, gold in rows]
            changed = [
                (reply, gold)
                for (reply, question, gold), was_right in zip(edited, before, strict=True)
                if (grade(reply, gold, question=question).verdict is Verdict.RIGHT) != was_right
            ]
            print(f"  {name}: {len(changed)} changed, {len(changed) / max(len(rows), 1):.2%}")
            for reply, gold in changed[:show]:
                print(f"    gold {gold.text!r}, reply ends {reply[-150:]!r}")


def main(paths: list[Path], show: int, reword: int = 0) -> None:
    traces = [{"benchmark": path.name.split(".")[0], **trace} for path in paths for trace in load_traces([path])]
    traces = [t for t in traces if t.get("gold") is not None and t.get("correct") in (True, False)]
    if not traces:
        raise SystemExit("No trace has both a `gold` and a `correct` of true or false. Add these columns.")
    if reword:
        study_wording(random.Random(0).sample(traces, min(reword, len(traces))), show)
    else:
        study_agreement(traces, show)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--show", type=int, default=0, help="Examples to print for each figure.")
    parser.add_argument("--reword", type=int, default=0, help="Reword this many traces, and count changed verdicts.")
    main(**vars(parser.parse_args()))

"""Time our scorer and its peers in one run, on the same texts. See docs/performance.md, or pass --help.

python recipes/benchmark.py --traces TRACES
"""

from trace_reward.experiments.benchmark.run import SECTIONS, main, parse_arguments, run_from_command_line

__all__ = ["SECTIONS", "main", "parse_arguments"]

if __name__ == "__main__":
    run_from_command_line()

"""Time our scorer and its peers in one run, on the same texts. See docs/performance.md, or pass --help.

python recipes/benchmark.py --traces TRACES
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # benchmarks/ is in the clone, and is not installed.

from benchmarks.run import SECTIONS, main, parse_arguments, run_from_command_line

__all__ = ["SECTIONS", "main", "parse_arguments"]

if __name__ == "__main__":
    run_from_command_line()

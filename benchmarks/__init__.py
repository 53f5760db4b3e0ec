"""The parts of `recipes/benchmark.py`. They are not in the wheel."""

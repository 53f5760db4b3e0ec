"""The parts of the benchmark and the studies in `recipes/`."""

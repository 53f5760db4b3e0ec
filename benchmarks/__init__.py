"""What makes the figures in the docs. Run each from the repository's root, with `python -m`. None is in the wheel."""

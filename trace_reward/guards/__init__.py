"""The guards against gaming, which need no tagger. Start at checks.py, which lists what they check."""

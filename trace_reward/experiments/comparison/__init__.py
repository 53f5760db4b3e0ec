"""Paired differences between evaluations and their report, which `compare` and `ablate` share."""

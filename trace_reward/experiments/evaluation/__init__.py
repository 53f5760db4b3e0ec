"""A policy's accuracy and reasoning on held-out problems."""

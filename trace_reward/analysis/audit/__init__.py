"""What `trace-reward audit` computes: what a reward mix pays for."""

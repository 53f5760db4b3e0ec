"""What `trace-reward audit` computes: what a mix rewards, and what drifted."""

"""A GRPO run: its settings, rewards and folder."""

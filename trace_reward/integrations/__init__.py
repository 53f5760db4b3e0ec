"""One module for each trainer: its calling convention becomes Rollouts, and the terms become its logs."""

"""A user's own reward: find it by name, call it, and digest it for a signature."""

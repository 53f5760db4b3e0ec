"""Find a reply's final answer, and compare it with a gold one. Nothing here knows about trainers."""

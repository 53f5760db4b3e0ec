"""What the sentences of a trace say: its numbers, its calculations and what they rest on. Needs no tagger."""

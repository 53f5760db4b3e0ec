"""What `trace-reward validate` computes: whether TRACE follows correctness or a judge."""

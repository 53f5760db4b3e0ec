"""What `trace-reward score` writes: a record for each trace, and a summary by model."""

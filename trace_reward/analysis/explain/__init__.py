"""What `trace-reward explain` shows: why a trace got its reward."""

"""What the `trace-reward` commands compute. These modules are not public API."""

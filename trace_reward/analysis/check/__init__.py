"""What `trace-reward check` tests: a tagger's weights under our forward."""

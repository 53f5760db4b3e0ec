"""The tagger over HTTP: `trace-reward serve`. Its client is `tagging.remote`."""

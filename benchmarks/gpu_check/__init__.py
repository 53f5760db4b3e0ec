"""The check of a GPU machine: `make gpu-check`."""

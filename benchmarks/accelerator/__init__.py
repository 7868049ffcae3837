"""Checks and timings for a GPU machine. See `python -m benchmarks.accelerator --help`."""

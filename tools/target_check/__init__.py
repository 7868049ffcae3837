"""What the real GPU and TPU compilers take. See `python -m tools.target_check --help`."""

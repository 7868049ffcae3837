"""What the real TPU compiler takes. See `python -m tools.tpu_check --help`."""

"""Random ops. Each takes a seed as a runtime number."""

"""Compiling for a GPU or TPU that is not present."""

"""Keeping denormals, which XLA flushes to zero on a CPU and a TPU, where they decide a result."""

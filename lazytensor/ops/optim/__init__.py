"""The arithmetic of optimizers and gradient scalers."""

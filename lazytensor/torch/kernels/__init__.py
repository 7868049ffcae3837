"""Kernels for the ATen ops that the table does not match as they stand."""

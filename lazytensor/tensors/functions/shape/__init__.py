"""Joining, cutting and rearranging tensors."""

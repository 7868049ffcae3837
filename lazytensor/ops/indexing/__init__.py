"""Reading and writing at positions that are given as tensors or numbers."""

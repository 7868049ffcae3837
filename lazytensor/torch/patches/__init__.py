"""Every change to PyTorch. `table` lists them."""

"""From a call in PyTorch's dispatcher to an op of the table."""

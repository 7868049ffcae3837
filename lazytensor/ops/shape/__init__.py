"""Making, joining and rearranging tensors."""

"""The backend `lazytensor` of `torch.distributed`."""

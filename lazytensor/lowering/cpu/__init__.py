"""What XLA's CPU backend needs done for it, and an accelerator's does itself."""

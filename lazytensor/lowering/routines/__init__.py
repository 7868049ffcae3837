"""Routines that `jax.numpy` lacks or gets wrong. What a module exports joins `xp`."""

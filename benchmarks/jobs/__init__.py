"""Whole jobs, from a new process's first op to its last, beside the same job in eager."""

"""Graphs on a mesh, and on several hosts."""

"""Executables, kept in memory and on disk."""

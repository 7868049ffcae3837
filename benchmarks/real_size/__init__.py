"""Ordinary programs at sizes where memory and compile time show."""

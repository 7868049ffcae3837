"""Errors in data: finding them, and undoing what came after."""

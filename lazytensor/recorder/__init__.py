"""Nodes in the making: their types, and which of them are live. Nothing here runs an op."""

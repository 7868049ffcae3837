"""Nodes in the making: their types, which of them are live, and known traces. It runs no op."""

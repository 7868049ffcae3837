"""Ops that combine, order or count the elements along a dimension."""

"""The functions of `linalg`, and the products."""

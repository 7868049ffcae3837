"""Between either front end and JAX: its functions, its arrays and its exported programs."""

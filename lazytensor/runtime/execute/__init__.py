"""Running a Program: whether to compile it, and launching or interpreting it."""

"""Running a function's graph again without calling it, when that is sure to give the same."""

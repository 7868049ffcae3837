# Written by `python -m tools.stubs`. Do not edit.

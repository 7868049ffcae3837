"""The release of PyTorch whose rules apply where releases differ.

That is 2.13, until `lazytensor.torch` is imported and names the installed one.
"""

from __future__ import annotations


class Followed:
    release: tuple[int, ...] = (2, 13)


def since(*release: int) -> bool:
    return Followed.release >= release


def error_since(major: int, minor: int, error_type: type[Exception]) -> type[Exception]:
    """For a refusal that earlier releases raise as a plain RuntimeError."""
    return error_type if since(major, minor) else RuntimeError

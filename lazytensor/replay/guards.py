"""What must be as it was for a recording to be replayed. Checking it runs almost wholly in C."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import chain
from operator import call, is_
from typing import Any

from lazytensor.errors import Origin
from lazytensor.replay.purity import CONSTANTS


class Guards:
    def __init__(self) -> None:
        self._collections: list[Collection[Any]] = []
        self._lengths: list[int] = []
        self._contents: list[Any] = []
        self._questions: list[Callable[[], Any]] = []
        self._answers: list[Any] = []
        # The lines that lead to each collection and each question.
        self._origins: tuple[list[Origin | None], list[Origin | None]] = [], []

    def on_items(self, collection: Collection[Any], origin: Origin | None) -> None:
        self._collections.append(collection)
        self._lengths.append(len(collection))
        self._contents += collection
        self._origins[0].append(origin)

    def on_answer(self, question: Callable[[], Any], answer: Any, origin: Origin | None) -> None:
        self._questions.append(question)
        self._answers.append(answer)
        self._origins[1].append(origin)

    def hold(self) -> bool:
        return (
            list(map(len, self._collections)) == self._lengths
            and _all_same(list(chain.from_iterable(self._collections)), self._contents)
            and _all_same(list(map(call, self._questions)), self._answers)
        )

    def first_broken(self) -> Origin | None:
        """The line that uses the first thing that has changed."""
        start = 0
        for collection, length, origin in zip(self._collections, self._lengths, self._origins[0]):
            if not _same(tuple(collection), tuple(self._contents[start : start + length])):
                return origin
            start += length
        asked = zip(self._questions, self._answers, self._origins[1])
        return next((line for ask, answer, line in asked if not _same(ask(), answer)), None)


def _all_same(found: list[Any], expected: list[Any]) -> bool:
    return all(map(is_, found, expected)) or all(map(_same, found, expected))


def _same(found: Any, expected: Any) -> bool:
    if found is expected or type(found) is not type(expected):
        return found is expected
    if isinstance(found, tuple):
        return len(found) == len(expected) and all(map(_same, found, expected))
    # Unlike ==, repr tells 0.0 from -0.0.
    by_text = isinstance(found, float | complex)
    return (
        repr(found) == repr(expected)
        if by_text
        else isinstance(found, CONSTANTS) and found == expected
    )

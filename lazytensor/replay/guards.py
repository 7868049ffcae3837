"""What must be as it was for a recording to be replayed. Checking it runs almost wholly in C."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sized
from itertools import chain
from operator import call, is_
from typing import Any, NamedTuple

import numpy as np

from lazytensor.errors import Origin
from lazytensor.replay.purity import CONSTANTS


class Place(NamedTuple):
    """How a function gets at a thing: the line, and an expression such as `model.layers`."""

    origin: Origin | None = None
    name: str = ""

    def attribute(self, name: str) -> Place:
        return Place(self.origin, f"{self.name}.{name}" if self.name else name)


class Guards:
    def __init__(self) -> None:
        self._sized: list[Sized] = []
        self._lengths: list[int] = []
        self._collections: list[Collection[Any]] = []
        self._contents: list[Any] = []
        self._questions: list[Callable[[], Any]] = []
        self._answers: list[Any] = []
        self._labels: list[Collection[Any]] = []
        self._label_contents: list[Any] = []
        # The place of each length, each item and each answer.
        self._places: tuple[list[Place], list[Place], list[Place]] = [], [], []

    def on_length(self, sized: Sized, place: Place) -> None:
        self._sized.append(sized)
        self._lengths.append(len(sized))
        self._places[0].append(place)

    def on_items(self, items: Collection[Any], places: Iterable[Place]) -> None:
        """Their number needs a guard of its own."""
        if len(items):
            self._collections.append(items)
            self._contents += items
            self._places[1].extend(place for _, place in zip(items, places))

    def on_labels(self, labels: Collection[Any]) -> None:
        """`on_items` for names and functions. `==` is exact for those, and several times faster."""
        self._labels.append(labels)
        self._label_contents += labels

    def on_answer(self, question: Callable[[], Any], answer: Any, place: Place) -> None:
        self._questions.append(question)
        self._answers.append(answer)
        self._places[2].append(place)

    def hold(self) -> bool:
        items, contents = chain.from_iterable, self._contents
        return (
            list(map(len, self._sized)) == self._lengths
            and (
                all(map(is_, items(self._collections), contents))
                or all(map(_same, items(self._collections), contents))
            )
            and _all_same(list(map(call, self._questions)), self._answers)
            and list(items(self._labels)) == self._label_contents
        )

    def first_broken(self) -> Place:
        found = chain(
            map(len, self._sized),
            chain.from_iterable(self._collections),
            map(call, self._questions),
        )
        expected = chain(self._lengths, self._contents, self._answers)
        checks = zip(map(_same, found, expected), chain(*self._places))
        return next((place for same, place in checks if not same), Place())


def _all_same(found: list[Any], expected: list[Any]) -> bool:
    return all(map(is_, found, expected)) or all(map(_same, found, expected))


def _same(found: Any, expected: Any) -> bool:
    if found is expected or type(found) is not type(expected):
        return found is expected
    if isinstance(found, tuple):
        return len(found) == len(expected) and all(map(_same, found, expected))
    # Unlike ==, repr tells 0.0 from -0.0.
    by_text = isinstance(found, float | complex | np.inexact)
    return (
        repr(found) == repr(expected)
        if by_text
        else isinstance(found, CONSTANTS) and found == expected
    )

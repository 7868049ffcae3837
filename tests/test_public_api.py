"""What a release offered, every later one must offer. `public_api.txt` lists it.

After adding to the API on purpose, run `python -m tests.test_public_api` and read the diff: no
line may go, and none may change but by gaining an optional parameter.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import lazytensor as lt
from lazytensor.config import Settings

PINNED = Path(__file__).with_name("public_api.txt")


def signature(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=each.empty) for each in parameters]
    return re.sub(r"<[^<>]* at 0x\w+>", "...", str(inspect.Signature(bare)))


def listing(name, thing):
    # Users get graphs and dtypes from us, so those constructors are private.
    yield name if thing is lt.Graph or thing is lt.dtype else name + signature(thing)
    if inspect.ismodule(thing):
        for member in thing.__all__:
            yield from listing(f"{name}.{member}", getattr(thing, member))
    elif inspect.isclass(thing):
        # What a public base class offers is listed there.
        own = [cls for cls in thing.__mro__ if cls is thing or cls.__name__.startswith("_")]
        for member in {member for cls in own for member in vars(cls) if member[0] != "_"}:
            yield f"{name}.{member}{signature(getattr(thing, member))}"


def surface():
    settings = [f"lt.configure: {each.name}" for each in dataclasses.fields(Settings)]
    return sorted([*listing("lt", lt), *settings])


def test_names_and_signatures_are_the_pinned_ones():
    assert set(surface()) ^ set(PINNED.read_text().splitlines()) == set()


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n")

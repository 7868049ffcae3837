"""A project's folder on a worker. Two projects share one only if they are given one `--name`."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

_LONGEST_NAME = 237
# The plain name goes to the first project that asks. Earlier releases used it, and left no owner.
_CHOOSE = (
    "home={plain}; if [ -e ~/{own} ] || "
    '{{ [ -s ~/$home/owner ] && [ "$(cat ~/$home/owner)" != {owner} ]; }}; then home={own}; fi'
)
# For the user who has moved a project, or works from another machine.
_NAME_OTHERS = (
    "[ -d ~/$home ] || for other in ~/lazytensor-*/project; do other=${other%/*}; "
    '[ ! -d "$other" ] || echo "this project is new here; '
    '--name=${other##*/lazytensor-} takes the folder of an earlier one" >&2; done'
)


def choice(folder: Path, name: str | None) -> str:
    """Shell code that sets `owner`, and `home` to the folder's name. Neither needs quoting."""
    owner = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    plain = "lazytensor-" + re.sub(r"[^\w-]", "_", folder.name, flags=re.ASCII)
    own = f"{plain[:64]}-{owner}"
    if name is not None:
        code = f"home=lazytensor-{name}"
    elif folder.name.isascii() and len(folder.name) <= _LONGEST_NAME:
        code = _CHOOSE.format(plain=plain, own=own, owner=owner)
    else:
        code = f"home={own}"
    return f"owner={owner}; {code}; {_NAME_OTHERS}"

"""Whether a file may hold a secret: by its name, or by what the Kingfisher scanner finds in it.

Only Kingfisher's `Scanner` is used, which is offline. Its `Validator` would send keys out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_FOLDERS = {".ssh", ".aws", ".azure", ".docker", ".gnupg", ".kube", ".secrets", "secrets"}
# A password has no shape that a scanner could know, so names count too.
_NAME = re.compile(
    r"""\.env([._-].*|rc)? | .*\.env(\..*)?
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)
    | [._]netrc | \.(pypirc|npmrc|pgpass|htpasswd|boto|s3cfg) | kaggle\.json
    | id_(rsa|dsa|ecdsa|ed25519)
    | (.*[._-])? (secrets?|credentials?|passwords?|token|api[_-]?keys?)
      ((\.\w+)? \.(txt|json|ya?ml|toml|ini|cfg|conf|csv|pickle|pkl|py) (\..*)?)?
    | (secrets|credentials|client_secret)[_-].*\.(json|ya?ml|toml|ini|cfg|conf)""",
    re.VERBOSE | re.IGNORECASE,
)
# In `id_to_token.json`, a token is a word.
_VOCABULARY = re.compile(r"(^|[._-])(to|per|next|special|bos|eos|cls|pad|unk|mask)[_-]token\b")
# What editors, browsers and people add to the name of a copy.
_COPY_MARKS = re.compile(
    r"""^\# | \ ?\(\d+\) | (\ -)?\ copy(\ \d+)?
    | ([~\#] | [._-](bak|backup|old|orig|save|sw[op]|tmp|local|gz) | \.\d[\d_-]{0,20})+$""",
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_BYTES, _OVERLAP_BYTES = 2**24, 2**14
# Line ends and colours, as a notebook's JSON spells them.
_ESCAPES = re.compile(rb"\\(?:[nrt]|u001b\[[\d;]*m)")
_SEPARATORS = bytes([*range(1, 10), *b"()[]{}<>,&@#*|", *range(14, 32), *range(127, 256)])
# Not spaces, across which a rule would take one field of a table for the label of the next.
_TO_LINES = bytes.maketrans(_SEPARATORS, b"\n" * len(_SEPARATORS))


def has_secret_name(path: Path, tracked: bool) -> bool:
    if path.is_dir():
        return path.name in _FOLDERS and not (path / "__init__.py").exists()
    # A committed `token.py` or `credentials.py` is code, so only its text is judged.
    if tracked and path.suffix == ".py":
        return False
    return bool(_NAME.fullmatch(_COPY_MARKS.sub("", _VOCABULARY.sub("_word", path.name))))


def secret_in(path: Path) -> str | None:
    """The kind of the first secret in the file, such as `gitlab-pat`."""
    scanner = _scanner()
    for block in _blocks(path):
        # Most rules want a quote or a space after a token, which a URL, a table or a pickle lacks.
        # Without its zero bytes, UTF-16 reads as ASCII.
        words = _ESCAPES.sub(b"\n", block).translate(_TO_LINES, b"\0\\")
        for text in block, words:
            for finding in scanner.scan(text):
                if finding.visible and finding.confidence != "low":
                    return finding.rule_id.partition(".")[2]
    return None


@cache
def _scanner() -> Scanner:
    try:
        from kingfisher_sdk import Rules, Scanner
    except ImportError as error:
        raise ValueError(
            f"nothing is copied without the scanner that looks for secrets ({error}); "
            "run `pip install kingfisher-secret-scanner`"
        ) from None
    return Scanner(Rules([Path(__file__).with_name("secret_rules.yml")]))


def _blocks(path: Path) -> Iterator[bytes]:
    """All of the file, and if it is a small archive, its members too."""
    from kingfisher_sdk import ScanInput, expand_archives

    with path.open("rb") as file:
        block = b""
        while more := file.read(_BLOCK_BYTES):
            yield (block := block[-_OVERLAP_BYTES:] + more)
        if 0 < file.tell() <= _BLOCK_BYTES:
            # The scanner takes only names that are valid UTF-8.
            whole = ScanInput(path=ascii(path.name)[1:-1], data=block)
            # A damaged archive, or one that unpacks to too much, is judged by its bytes alone.
            with suppress(RuntimeError, ValueError):
                for member in expand_archives([whole], depth=2):
                    if member.data and member.data != block:
                        yield member.data

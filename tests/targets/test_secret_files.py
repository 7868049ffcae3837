"""What `tpu-run` takes for a secret. Every key here is made up as the test runs."""

import base64
import gzip
import io
import json
import pickle
import random
import string
import zipfile
from pathlib import Path

import numpy as np
import pytest

from lazytensor.cli import secret_files
from lazytensor.cli.secret_files import has_secret_name, secret_in
from tests.front_ends import ROOT
from tests.targets.support import scanner_cache

pytestmark = pytest.mark.usefixtures(scanner_cache.__name__)
RANDOM = random.Random(0)


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(RANDOM.choices(letters, k=length))


def notebook(source="", output="", image=b""):
    picture = {"data": {"image/png": base64.b64encode(image).decode()}}
    cell = {"id": made_up(8), "outputs": [picture, {"traceback": [output]}]}
    return json.dumps({"cells": [cell, {"source": source.splitlines(True)}]}, indent=1).encode()


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner/settings", f"{text}\n" * 3)
    return buffer.getvalue()


GITLAB = "glpat-" + made_up(20)
SECRETS = {
    "gitlab": GITLAB,
    "aws": "ASIA" + made_up(16, string.ascii_uppercase + "234567"),
    "google": "AIza" + made_up(35),
    "google-oauth": "GOCSPX-" + made_up(28),
    "github": "ghp_" + made_up(36),
    "hugging-face": "hf_" + made_up(34),
    "openai": "sk-proj-" + made_up(74) + "T3BlbkFJ" + made_up(74),
    "slack": "-".join(["xoxb", *(made_up(12, string.digits) for _ in "ab"), made_up(24)]),
    "wandb": f'wandb.login(key="{made_up(40, "0123abcd")}")',
    "private-key": "-----BEGIN RSA PRIVATE " + f"KEY-----\n{made_up(64)}\n{made_up(64)}",
}
FORMS = {
    "bare": str.encode,
    "table.csv": lambda text: f"a,b\r\n{text},1\r\n".encode(),
    "link.md": lambda text: f"(https://example.invalid/?key={text}&page=2)".encode(),
    "windows.txt": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell.txt": lambda text: f"é {text}\r\n".encode("utf-16"),
    "no-mark.txt": lambda text: text.encode("utf-16-be"),
    "latin\udce9.txt": lambda text: f"é«{text}»".encode("latin-1"),
    "source.ipynb": lambda text: notebook(source=text),
    "output.ipynb": lambda text: notebook(output=f"a\n\x1b[33m{text}\x1b[0m"),
    "state.pkl": lambda text: pickle.dumps({"a": f" {text}"}),
    "old.zip": zipped,
    "log.gz": lambda text: gzip.compress(f"{text}\n".encode() * 3),
}


@pytest.mark.parametrize("secret", SECRETS)
def test_a_key_is_found_however_its_file_was_saved(tmp_path, secret):
    for name, form in FORMS.items():
        (tmp_path / name).write_bytes(form(SECRETS[secret]))
    assert [name for name in FORMS if not secret_in(tmp_path / name)] == []


def test_a_key_is_found_anywhere_in_a_large_file(tmp_path):
    path = tmp_path / "large"
    for start in secret_files._BLOCK_BYTES - 9, secret_files._BLOCK_BYTES + 2**20:
        path.write_text(" " * start + GITLAB)
        assert secret_in(path) == "gitlab-pat"


def test_ordinary_files_raise_no_alarm(tmp_path):
    noise = RANDOM.randbytes(2**21)
    hashes = [made_up(40, "0123456789abcdef") for _ in range(500)]
    contents = {
        "plots.ipynb": notebook('login(token=os.environ["HF_TOKEN"])', image=noise),
        "weights.bin": np.random.default_rng(0).normal(size=2**19).astype("f4").tobytes(),
        "uv.lock": "".join(f'rev = "{each}"\nkey = "{each}"\n' for each in hashes).encode(),
        "README.md": f"hf_{'x' * 34} AKIAIOSFODNN7EXAMPLE postgres://user:password@host".encode(),
        "model.py": b'eos_token = "<|endoftext|>"\npassword = input()\napi_key = "YOUR_KEY"',
        "RECORD": f"ibm.py,sha256={made_up(43)},12\n".encode(),
        "damaged.zip": zipped("words")[:-30],
        "damaged.tar.gz": noise[:999],
        "empty": b"",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    ours = [*ROOT.glob("lazytensor/**/*.py"), *ROOT.glob("docs/*.md"), Path(__file__)]
    assert [path.name for path in [*tmp_path.iterdir(), *ours] if secret_in(path)] == []


def test_names_count_with_whatever_marks_a_copy():
    secret = ["config.env.local", "secrets.yaml.bak", "token.pickle", "id_rsa.old", "#.env#"]
    secret += ["secrets.toml~", "credentials (1).json", "Token - Copy.txt", "tls.key.2024-01-31"]
    secret += ["client_secret_12.apps.json", "secrets.prod.yaml", ".git-credentials", "a.pem.orig"]
    ordinary = ["id_to_token.json", "token_ids.json", "cls_token.npy", "attention.key.weight.npy"]
    ordinary += ["environment.yml", "env.py", "the_secret_garden.txt", "secrets.md", "id_rsa.pub"]
    assert [name for name in secret + ordinary if has_secret_name(Path(name), True)] == secret

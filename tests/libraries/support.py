import json
import os
import socket
import sys
from dataclasses import dataclass

import torch

from tests.distributed.support import QUICK, run_together
from tests.front_ends import ROOT

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}


@dataclass
class Rank:
    status: int
    reports: dict
    errors: str

    def __getitem__(self, name):
        assert name in self.reports, self.errors
        found = self.reports[name]
        assert not (isinstance(found, dict) and "error" in found), found["error"]
        return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment():
    kept = {name: x for name, x in os.environ.items() if not name.lower().endswith("_proxy")}
    own = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "1", "PYTHONPATH": str(ROOT)}
    return kept | own | QUICK | LOOPBACK | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


def run_ranks(folder, *scenarios):
    """With the variables that torchrun sets, but each rank is left to end by itself."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    command = [sys.executable, "-m", "tests.libraries.ranks", str(folder), *scenarios]
    ranks = [environment() | shared | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01"]
    ended = run_together(folder, [(command, variables) for variables in ranks])
    return [Rank(status, reports_in(output), errors) for status, output, errors in ended]


def reports_in(text):
    return dict(json.loads(line) for line in text.splitlines() if line.startswith('["'))


def language_model(dropout=0.0):
    import transformers

    torch.manual_seed(0)
    rates = dict.fromkeys(("attn_pdrop", "embd_pdrop", "resid_pdrop"), dropout)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "vocab_size": 32, "n_positions": 16}
    config = transformers.GPT2Config(**sizes, **rates, bos_token_id=0, eos_token_id=0)
    return transformers.GPT2LMHeadModel(config)


def train_language_model(device, folder, batch=4, dropout=0.0, resume=None, hooks=None, **options):
    """The trainer, and its training and evaluation losses."""
    import transformers

    rows = torch.randint(32, (24, 8), generator=torch.Generator().manual_seed(1))
    examples = [{"input_ids": row, "labels": row} for row in rows]
    settings = {"max_steps": 6, "logging_steps": 1, "learning_rate": 0.02, "report_to": []}
    settings |= {"eval_strategy": "steps", "eval_steps": 3, "save_steps": 3, "disable_tqdm": True}
    settings |= {"per_device_train_batch_size": batch, "per_device_eval_batch_size": batch}
    arguments = transformers.TrainingArguments(
        folder, use_cpu=device == "cpu", **settings | options
    )
    model = language_model(dropout).to(device)
    data = {"train_dataset": examples, "eval_dataset": examples[:8]}
    trainer = transformers.Trainer(model, arguments, **data, callbacks=hooks)
    trainer.train(resume_from_checkpoint=resume)
    logs = trainer.state.log_history
    return trainer, [each[key] for each in logs for key in ("loss", "eval_loss") if key in each]

"""Train the GPT of train_gpt.py on all devices of one host or of many.

To try it on a CPU: JAX_NUM_CPU_DEVICES=4 python examples/train_sharded.py
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from text_data import TEXT_FILE_HELP, read_text
from train_gpt import CONTEXT, GPT

import lazytensor as lt
from lazytensor import distributed
from lazytensor.nn import functional as F

ROWS_PER_DEVICE = 4
REPORT_EVERY, SAVE_EVERY = 20, 100


def split_layers(model: GPT, mesh: lt.Mesh) -> None:
    """Tensor parallelism: the first layer of a pair is cut by rows, the second by columns."""
    for block in model.blocks:
        for first, second in (block.qkv, block.out), (block.up, block.down):
            lt.shard(first.weight, mesh, ("model", None))
            lt.shard(second.weight, mesh, (None, "model"))


def own_windows(ids: np.ndarray, rows: int, steps: range) -> Iterator[np.ndarray]:
    """This host's part of each batch."""
    for step in steps:
        starts = np.random.default_rng(step).integers(len(ids) - CONTEXT, size=(rows, 1))
        own = np.split(starts, distributed.host_count())[distributed.host_index()]
        yield ids[own + np.arange(CONTEXT + 1)]


def resume(folder: Path, model: GPT, optimizer: lt.optim.Optimizer, mesh: lt.Mesh) -> int:
    """Load the newest checkpoint, if there is one, and return its step."""
    step = max((int(path.name) for path in folder.glob("*") if path.name.isdecimal()), default=0)
    if step:
        state = distributed.load(folder / str(step), mesh)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        say(f"resuming after step {step}")
    return step


def say(text: str) -> None:
    if distributed.host_index() == 0:
        print(text, flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file", nargs="?", type=Path, help=TEXT_FILE_HELP)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--replicate", action="store_true", help="do not split along 'data'")
    parser.add_argument("--model-axis", type=int, default=1, help="devices that share each layer")
    parser.add_argument("--checkpoints", type=Path, help="a folder that all hosts can reach")
    parser.add_argument("--many-hosts", action="store_true", help="on Cloud TPU or Slurm")
    parser.add_argument("--coordinator", help="elsewhere: host:port of host 0")
    parser.add_argument("--hosts", type=int, help="with --coordinator: how many there are")
    parser.add_argument("--host", type=int, help="with --coordinator: which one this is")
    options = parser.parse_args()
    if min(options.steps, options.model_axis) < 1:
        parser.error("--steps and --model-axis must be at least 1")
    if (options.coordinator, options.hosts, options.host).count(None) not in (0, 3):
        parser.error("--coordinator, --hosts and --host go together")
    return options


def main() -> None:
    options = parse_options()
    text = read_text(options.text_file, at_least=CONTEXT + 1)
    alphabet, ids = np.unique(list(text), return_inverse=True)
    if options.many_hosts or options.coordinator:
        distributed.init(options.coordinator, options.hosts, options.host)

    mesh = lt.Mesh({"data": -1, "model": options.model_axis})
    lt.manual_seed(0)
    model = GPT(len(alphabet))
    if options.model_axis > 1:
        split_layers(model, mesh)
    (distributed.data_parallel if options.replicate else distributed.fully_shard)(model, mesh)
    optimizer = lt.optim.AdamW(model.parameters(), lr=3e-3)
    say(f"training on {mesh}, with {distributed.host_count()} host(s)")

    done = resume(options.checkpoints, model, optimizer, mesh) if options.checkpoints else 0
    loader = own_windows(ids, ROWS_PER_DEVICE * mesh.size, range(done, options.steps))
    for step, windows in enumerate(distributed.shard_batches(loader, mesh), done + 1):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        is_last = step == options.steps
        if step % REPORT_EVERY == 0 or is_last:
            say(f"step {step}: loss {loss.item():.3f}")
        if options.checkpoints and (step % SAVE_EVERY == 0 or is_last):
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            distributed.save(state, options.checkpoints / str(step))
    say(f"\n{lt.metrics.report()}")


if __name__ == "__main__":
    main()

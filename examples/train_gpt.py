"""Train a character-level GPT on a text file, or on Python's own documentation."""

import argparse
import math
import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from text_data import TEXT_FILE_HELP, read_text
from tqdm import trange

import lazytensor as lt
from lazytensor import nn
from lazytensor.nn import functional as F

CONTEXT, WIDTH, HEADS, LAYERS, BATCH = 64, 96, 4, 3, 16
HELD_OUT = 0.1
SAVE_EVERY = 200


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.dropout = nn.Dropout(0.05)

    def forward(self, x: lt.Tensor) -> lt.Tensor:
        parts = self.qkv(self.norm1(x)).chunk(3, dim=-1)
        q, k, v = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.dropout(self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh")))


class GPT(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, WIDTH)
        self.positions = nn.Parameter(lt.randn(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*[Block() for _ in range(LAYERS)])
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, vocabulary)

    def forward(self, ids: lt.Tensor) -> lt.Tensor:
        return self.head(self.norm(self.blocks(self.tokens(ids) + self.positions)))


def batch_loss(model: GPT, ids: np.ndarray, seed: int) -> lt.Tensor:
    starts = np.random.default_rng(seed).integers(len(ids) - CONTEXT, size=(BATCH, 1))
    windows = lt.tensor(ids[starts + np.arange(CONTEXT + 1)])
    return F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


def train(model: GPT, ids: np.ndarray, steps: int, checkpoint: Path, resume: bool) -> None:
    optimizer = lt.optim.AdamW(model.parameters())
    schedule = lt.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=1e-2, total_steps=steps + 1)
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule}
    run = {"steps": steps, "text": zlib.crc32(ids.tobytes())}
    if resume:
        restore(parts, run, checkpoint)
    done = schedule.last_epoch
    progress = trange(done, steps, initial=done, total=steps, desc="training")
    for step in progress:
        optimizer.zero_grad()
        loss = batch_loss(model, ids, seed=step)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 20 == 0:
            progress.set_postfix(loss=f"{loss.item():.3f}")
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            lt.save(state | {"run": run, "random": lt.get_rng_state()}, checkpoint)


def restore(parts: dict, run: dict, checkpoint: Path) -> None:
    try:
        state = lt.load(checkpoint)
    except (OSError, lt.CheckpointError) as error:
        sys.exit(f"cannot resume: {error}")
    if not isinstance(state, dict) or state.get("run") != run:
        sys.exit(f"cannot resume: {checkpoint} is from a run with another text or --steps")
    for name, part in parts.items():
        part.load_state_dict(state[name])
    lt.set_rng_state(state["random"])


@lt.no_grad()
def held_out_loss(model: GPT, ids: np.ndarray, batches: int = 20) -> float:
    return sum(batch_loss(model, ids, seed).item() for seed in range(batches)) / batches


@lt.no_grad()
def sample(model: GPT, prompt: np.ndarray, length: int = 300) -> list[int]:
    ids = prompt.tolist()
    for _ in range(length):
        # The window has a fixed size, so one compiled graph serves every character.
        logits = model(lt.tensor([ids[-CONTEXT:]]))[0, -1]
        ids.append(lt.multinomial((logits / 0.7).softmax(-1), 1).item())
    return ids[-length:]


def unigram_entropy(text: str) -> float:
    return -sum(n / len(text) * math.log(n / len(text)) for n in Counter(text).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file", nargs="?", type=Path, help=TEXT_FILE_HELP)
    parser.add_argument("--steps", type=int, default=1200)
    parser.add_argument("--device", help="cpu, gpu or tpu (default: the best there is)")
    parser.add_argument("--checkpoint", type=Path, default=Path("train_gpt.safetensors"))
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    text = read_text(options.text_file, at_least=round((CONTEXT + 1) / HELD_OUT))
    alphabet, ids = np.unique(list(text), return_inverse=True)
    training, held_out = np.split(ids, [len(ids) - int(len(ids) * HELD_OUT)])

    with lt.device(options.device) as device:
        print(f"{len(text):,} characters, {len(alphabet)} distinct; training on {device}")
        lt.manual_seed(0)
        model = GPT(len(alphabet))
        train(model, training, options.steps, options.checkpoint, options.resume)
        model.eval()
        loss, entropy = held_out_loss(model, held_out), unigram_entropy(text)
        print(f"held-out loss: {loss:.3f} (unigram entropy: {entropy:.3f}, in nats a character)")
        print("sample:", "".join(alphabet[sample(model, held_out[:CONTEXT])]), sep="\n")
    print(f"\n{lt.metrics.report()}")


if __name__ == "__main__":
    main()

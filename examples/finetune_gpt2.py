"""Fine-tune Hugging Face's distilgpt2 on a text file, or on Python's own documentation."""

import argparse
import sys
from pathlib import Path

import torch
from text_data import TEXT_FILE_HELP, read_text
from tqdm import trange
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

import lazytensor as lt
import lazytensor.torch

CONTEXT, BATCH = 64, 4
HELD_OUT = 0.1


def batch_loss(
    model: PreTrainedModel, ids: torch.Tensor, seed: int, bfloat16: bool
) -> torch.Tensor:
    windows = ids.unfold(0, CONTEXT, 1)
    chosen = torch.randint(len(windows), (BATCH,), generator=torch.Generator().manual_seed(seed))
    batch = windows[chosen].to("lazytensor")
    with torch.autocast("lazytensor", torch.bfloat16, enabled=bfloat16):
        return model(batch, labels=batch).loss


def train(model: PreTrainedModel, ids: torch.Tensor, steps: int, bfloat16: bool) -> None:
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    progress = trange(steps, desc="fine-tuning")
    for step in progress:
        optimizer.zero_grad()
        loss = batch_loss(model, ids, step, bfloat16)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=f"{loss.item():.3f}")


@torch.no_grad()
def held_out_loss(model: PreTrainedModel, ids: torch.Tensor, batches: int = 8) -> float:
    model.eval()
    return (
        sum(batch_loss(model, ids, seed, bfloat16=False).item() for seed in range(batches))
        / batches
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file", nargs="?", type=Path, help=TEXT_FILE_HELP)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--bfloat16", action="store_true", help="train under autocast")
    parser.add_argument("--device", help="cpu, gpu or tpu (default: the best there is)")
    parser.add_argument("--output", type=Path, help="a folder to save the model in")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    text = read_text(options.text_file)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    ids = torch.tensor(tokenizer(text, verbose=False).input_ids)
    held_out_count = int(len(ids) * HELD_OUT)
    if held_out_count < CONTEXT:
        sys.exit(f"the text has {len(ids)} tokens, and {round(CONTEXT / HELD_OUT)} are needed")
    training, held_out = ids[:-held_out_count], ids[-held_out_count:]

    with lt.device(options.device) as device:
        print(f"{len(ids):,} tokens; fine-tuning {options.model} on {device}")
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_pretrained(options.model, device_map="lazytensor")
        before = held_out_loss(model, held_out)
        train(model, training, options.steps, options.bfloat16)
        print(f"held-out loss: {before:.3f} before, {held_out_loss(model, held_out):.3f} after")
        if options.output:
            model.save_pretrained(options.output)
            tokenizer.save_pretrained(options.output)
    print(f"\n{lt.metrics.report()}")


if __name__ == "__main__":
    main()

"""Each program takes a device and a size, and returns a number and what its rounds took."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

Outcome = tuple[float, list[float]]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 512


def _timed(rounds: int, action: Callable[[], float]) -> Outcome:
    times = []
    for _ in range(rounds):
        start, result = perf_counter(), action()
        times.append(perf_counter() - start)
    return result, times


def _train(
    model: nn.Module, loss_of: Callable[[], torch.Tensor], steps: int, parts: int = 1
) -> Outcome:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

    def step() -> float:
        optimizer.zero_grad()
        for _ in range(parts):
            loss = loss_of()
            (loss / parts).backward()
        optimizer.step()
        return loss.item()

    return _timed(steps, step)


def _encoder(layers: int, width: int) -> nn.Module:
    options = {"dropout": 0.0, "batch_first": True, "norm_first": True}
    stack = [nn.TransformerEncoderLayer(width, 4, 4 * width, **options) for _ in range(layers)]
    return nn.Sequential(*stack)


@torch.no_grad()
def metric(device: str, batches: int) -> Outcome:
    model = nn.Linear(1024, 8).to(device)
    errors = (model(torch.randn(1024, 1024).to(device)).square().mean() for _ in range(batches))
    return _timed(1, lambda: sum(errors).item())


@torch.no_grad()
def predictions(device: str, batches: int) -> Outcome:
    model = nn.Linear(1024, 2).to(device)
    results = (model(torch.randn(1024, 1024).to(device)) for _ in range(batches))
    return _timed(1, lambda: torch.cat(list(results)).abs().mean().item())


def unread(device: str, steps: int) -> Outcome:
    model = nn.Sequential(nn.Linear(4096, 512), nn.Tanh(), nn.Linear(512, 1)).to(device)
    optimizer, batch = torch.optim.SGD(model.parameters(), lr=1e-3), torch.randn(2048, 4096)

    def run() -> float:
        for _ in range(steps):
            optimizer.zero_grad()
            loss = model(batch.to(device, copy=True)).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    return _timed(1, run)


def accumulation(device: str, parts: int) -> Outcome:
    model = _encoder(2, 128).to(device)
    return _train(
        model, lambda: model(torch.randn(8, 256, 128).to(device)).square().mean(), 2, parts
    )


def checkpointing(device: str, steps: int) -> Outcome:
    blocks = [nn.Sequential(nn.Linear(32, 1024), nn.GELU(), nn.Linear(1024, 32)) for _ in range(16)]
    model, x = nn.Sequential(*blocks).to(device), torch.randn(8192, 32).to(device)

    def loss_of() -> torch.Tensor:
        hidden = x
        for block in model:
            hidden = hidden + checkpoint(block, hidden, use_reentrant=False)
        return hidden.square().mean()

    return _train(model, loss_of, steps)


def recurrent(device: str, length: int, steps: int = 3) -> Outcome:
    model = nn.LSTM(32, 64, num_layers=2, batch_first=True).to(device)
    x = torch.randn(8, length, 32).to(device)
    return _train(model, lambda: model(x)[0].square().mean(), steps)


def encoder(device: str, layers: int, steps: int = 3) -> Outcome:
    model, x = _encoder(layers, 64).to(device), torch.randn(4, 32, 64).to(device)
    return _train(model, lambda: model(x).square().mean(), steps)


def llama(device: str, layers: int, steps: int = 3, shards: int = 1) -> Outcome:
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 128}
    config = LlamaConfig(**sizes, num_hidden_layers=layers, num_attention_heads=4, use_cache=False)
    model, ids = LlamaForCausalLM(config).to(device), torch.randint(256, (4, 32)).to(device)
    if shards > 1:
        import lazytensor as lt

        lt.distributed.fully_shard(model, lt.Mesh({"data": shards}))
    return _train(model, lambda: model(ids, labels=ids).loss, steps)


@torch.no_grad()
def sampler(device: str, steps: int) -> Outcome:
    model = _encoder(6, 32).to(device)

    def sample() -> float:
        x = torch.randn(1, 16, 32).to(device)
        for t in torch.linspace(1, 0.1, steps):
            x = x * (1 - t / 10).sqrt() - model(x + t.to(device)) * 0.01
        return x.abs().mean().item()

    return _timed(3, sample)


def ddim(device: str, calls: int) -> Outcome:
    from diffusers import DDIMPipeline, DDIMScheduler, UNet2DModel

    blocks = {
        "down_block_types": ("DownBlock2D", "AttnDownBlock2D"),
        "up_block_types": ("AttnUpBlock2D", "UpBlock2D"),
    }
    unet = UNet2DModel(sample_size=16, block_out_channels=(32, 64), layers_per_block=1, **blocks)
    # With random weights at their full size, the loop would magnify rounding without bound.
    unet.conv_out.weight.data *= 0.01
    pipeline = DDIMPipeline(unet, DDIMScheduler()).to(device)
    pipeline.set_progress_bar_config(disable=True)

    def sample() -> float:
        generator = torch.Generator().manual_seed(0)
        return (
            pipeline(generator=generator, num_inference_steps=50, output_type="np")
            .images.mean()
            .item()
        )

    return _timed(calls, sample)


def fine_tuning(device: str, steps: int) -> Outcome:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32, use_kernels=False)
    model.to(device).train().gradient_checkpointing_enable()

    def loss_of() -> torch.Tensor:
        ids = torch.randint(1000, (1, 1024)).to(device)
        return model(ids, labels=ids, use_cache=False).loss

    return _train(model, loss_of, steps, parts=2)


def mixtral(device: str, steps: int) -> Outcome:
    from transformers import MixtralConfig, MixtralForCausalLM

    sizes = {"vocab_size": 1000, "hidden_size": 512, "intermediate_size": 1024}
    heads = {"num_attention_heads": 8, "num_key_value_heads": 2}
    config = MixtralConfig(**sizes, **heads, num_hidden_layers=4, num_local_experts=16)
    model, ids = MixtralForCausalLM(config).to(device), torch.randint(1000, (4, 256)).to(device)
    return _train(model, lambda: model(ids, labels=ids).loss, steps)


def flex(device: str, length: int) -> Outcome:
    """A sliding window with a soft cap. The CPU takes the plain formula, a band at a time."""
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    def in_window(batch: Any, head: Any, row: torch.Tensor, column: torch.Tensor) -> torch.Tensor:
        return (column <= row) & (row - column < WINDOW)

    def capped(score: torch.Tensor, batch: Any, head: Any, row: Any, column: Any) -> torch.Tensor:
        return 5 * torch.tanh(score / 5)

    leaves = [torch.randn(1, heads, length, 64).to(device).requires_grad_() for heads in (8, 2, 2)]
    query, key, value = leaves

    def band(start: int) -> torch.Tensor:
        rows, columns = (torch.arange(max(start - n, 0), start + WINDOW) for n in (0, WINDOW))
        keys, values = (x[:, :, columns].repeat_interleave(4, 1) for x in (key, value))
        scores = capped(query[:, :, rows] @ keys.mT / 8, 0, 0, 0, 0)
        return scores.where(in_window(0, 0, rows[:, None], columns), -torch.inf).softmax(3) @ values

    mask = device != "cpu" and create_block_mask(in_window, None, None, length, length, device)

    def step() -> float:
        if mask:
            outputs = [flex_attention(*leaves, capped, mask, enable_gqa=True)]
        else:
            outputs = map(band, range(0, length, WINDOW))
        grads = zip(*(torch.autograd.grad(x.square().sum(), leaves) for x in outputs))
        return sum(sum(parts).abs().sum() for parts in grads).item()

    return _timed(3, step)

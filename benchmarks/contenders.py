"""The ways of running a training step. Each imports only what it measures."""

import os
from collections.abc import Callable
from typing import Any

from benchmarks import workloads

Step = Callable[[], float]
DISTILGPT2 = "distilbert/distilgpt2"
TORCH_DEVICES = {"cpu": "cpu", "gpu": "cuda"}


def training(T: Any, name: str, device: Any = None) -> Callable[[], Any]:
    """The step without its closing read of the loss."""
    model, x, y = _distilgpt2(T) if name == "distilgpt2" else workloads.build(name, T)
    if device is not None:
        model, x, y = model.to(device), x.to(device), y.to(device)
    optimizer = T.optim.AdamW(model.parameters(), lr=1e-3)

    def step(forward: Any = model) -> Any:
        optimizer.zero_grad()
        loss = forward(x, labels=y).loss if name == "distilgpt2" else criterion(forward(x), y)
        loss.backward()
        optimizer.step()
        return loss

    criterion = T.nn.functional.cross_entropy
    step.model = model
    return step


def _distilgpt2(torch: Any) -> tuple[Any, Any, Any]:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(DISTILGPT2, use_kernels=False).train()
    ids = torch.randint(model.config.vocab_size, (4, 128))
    return model, ids, ids


def eager(name: str, device: str) -> Step:
    import torch

    step = training(torch, name, TORCH_DEVICES[device])
    return lambda: step().item()


def inductor(name: str, device: str) -> Step:
    import torch

    step = training(torch, name, TORCH_DEVICES[device])
    forward = torch.compile(step.model)
    return lambda: step(forward).item()


def torch_xla(name: str, device: str) -> Step:
    os.environ["PJRT_DEVICE"] = {"gpu": "CUDA"}.get(device, device.upper())
    import torch
    import torch_xla

    step = training(torch, name, torch_xla.device())

    def synced() -> float:
        loss = step()
        torch_xla.sync()
        return loss.item()

    return synced


def jax(name: str, device: str) -> Step:
    import jax

    from benchmarks import jax_baseline

    jax.config.update("jax_default_device", jax.devices(device)[0])
    step = jax_baseline.stepping(*jax_baseline.make_update(name))
    return lambda: float(step())


def plain(name: str, device: str) -> Step:
    import lazytensor as lt

    lt.device(device).__enter__()
    step = training(lt, name)
    return lambda: step().item()


def compiled(name: str, device: str) -> Step:
    import lazytensor as lt

    lt.device(device).__enter__()
    step = lt.compile(training(lt, name))
    return lambda: step().item()


def _on_the_device(name: str, device: str) -> Any:
    import torch

    import lazytensor
    from lazytensor.torch.native import loading

    # Its build, on a new machine, would run beside the steps.
    loading.wait()
    lazytensor.device(device).__enter__()
    return training(torch, name, "lazytensor")


def torch_device(name: str, device: str) -> Step:
    step = _on_the_device(name, device)
    return lambda: step().item()


def torch_device_compiled(name: str, device: str) -> Step:
    import torch

    step = _on_the_device(name, device)
    forward = torch.compile(step.model)
    return lambda: step(forward).item()


OURS = {
    "plain": plain,
    "lt.compile": compiled,
    "device": torch_device,
    "device.compile": torch_device_compiled,
}
PEERS = {"eager": eager, "jax": jax, "torch.compile": inductor, "torch_xla": torch_xla}

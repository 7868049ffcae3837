"""Programs that never name the device. Each returns what the import must leave as it is.

`python -m tests.torch_device.bystanders DEVICE before|after [NAME ...]` runs them on DEVICE,
without or with the import. That takes two processes, because libraries cache what they find.
"""

import contextlib
import importlib
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

MARK = "outcome: "
PROGRAMS = {}


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def small_model(device):
    return nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 1)).to(device)


def gradients(model, loss):
    loss.backward()
    return [x.grad.round(decimals=4).tolist() for x in model.parameters()]


def language_model():
    import transformers

    config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1, vocab_size=16, n_positions=8)
    config.bos_token_id = config.eos_token_id = 0
    return transformers.GPT2LMHeadModel(config)


@contextlib.contextmanager
def process_group():
    with tempfile.TemporaryDirectory() as folder:
        dist.init_process_group(init_method=f"file://{folder}/store", rank=0, world_size=1)
        try:
            yield
        finally:
            dist.destroy_process_group()


@program
def default_device(device):
    module = torch.accelerator
    found = module.current_accelerator(), module.current_accelerator(check_available=True)
    return str(found), module.is_available(), module.device_count(), str(torch.get_device_module())


@program
def streams(device):
    stream, event = torch.Stream(device), torch.Event(device)
    if device == "cpu":
        with torch.cpu.stream(torch.cpu.Stream()):
            return str(stream.device), str(event.device)
    model, x = small_model(device), torch.ones(2, 4, device=device)
    torch.accelerator.synchronize()
    with torch.Stream() as side:
        is_current = torch.accelerator.current_stream() == side
        loss = model(x).sum()
        event.record()
    torch.accelerator.current_stream().wait_event(event)
    return str(side.device), str(torch.Event().device), is_current, gradients(model, loss)


@program
def backward(device):
    model, x, threads = small_model(device), torch.ones(2, 4, device=device), []
    model[0].weight.register_hook(lambda _: threads.append(threading.get_ident()))
    found = [gradients(model, model(x).to(place).sum()) for place in (device, "cpu")]
    second = torch.func.grad(torch.func.grad(torch.sin))(x[0, 0])
    return found, round(second.item(), 4), [each == threading.get_ident() for each in threads]


@program
def backward_in_a_forked_child(device):
    def fit():
        torch.ones(2, requires_grad=True).sum().backward()

    fit()
    child = torch.multiprocessing.get_context("fork").Process(target=fit)
    child.start()
    child.join()
    return child.exitcode


@program
def closure(device):
    model = small_model(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    found = optimizer.step(lambda: gradients(model, model(torch.ones(4, device=device)).sum()))
    return found, type(signal.getsignal(signal.SIGINT)).__name__


@program
def classes_of_handles(device):
    kinds = torch.Generator, torch.Stream, torch.Event
    found = [pickle.loads(pickle.dumps(kind)) is kind for kind in kinds]
    # Built for CUDA, PyTorch defaults to it even where there is none.
    return found, bool(torch.version.cuda) or str(torch.Stream().device)


@program
def scripted_generator(device):
    def draw():
        generator = torch.Generator()
        generator.manual_seed(1)
        return torch.rand(2, generator=generator)

    return hasattr(torch.jit, "script") and torch.jit.script(draw)().tolist()


@program
def own_kind_of_storage(device):
    torch.serialization.register_package(0, lambda storage: None, lambda storage, location: None)
    return pickle.loads(pickle.dumps(torch.ones(2, device=device))).tolist()


@program
def data_parallel(device):
    model = nn.DataParallel(small_model(device))
    return model.device_ids, gradients(model, model(torch.ones(2, 4, device=device)).sum())


@program
def block_mask(device):
    from torch.nn.attention.flex_attention import create_block_mask

    # Built for CUDA, PyTorch defaults to it even where there is none.
    where = {"device": device} if device == "cpu" and torch.version.cuda else {}
    mask = create_block_mask(lambda b, h, q, k: q >= k, 1, 1, 256, 256, **where)
    return str(mask.kv_indices.device), mask.to_dense().tolist()


@program
def distributed(device):
    with process_group():
        model = nn.parallel.DistributedDataParallel(small_model(device))
        found = gradients(model, model(torch.ones(2, 4, device=device)).sum())
        objects = [None]
        dist.all_gather_object(objects, "sent")
        dist.barrier()
        return dist.get_backend_config(), found, objects


@program
def distributed_checkpoint(device):
    from torch.distributed import checkpoint

    loaded = {"x": torch.zeros(3, device=device)}
    with tempfile.TemporaryDirectory() as folder:
        checkpoint.save({"x": torch.arange(3.0, device=device)}, checkpoint_id=folder)
        checkpoint.load(loaded, checkpoint_id=folder)
    return loaded["x"].tolist()


@program
def pinning_loader(device):
    found = []
    for workers in (0, 1):
        data = TensorDataset(torch.arange(4.0))
        for (x,) in DataLoader(data, 2, pin_memory=True, num_workers=workers):
            found.append((x.is_pinned(), x.to(device, non_blocking=True).tolist()))
    return found


@program
def checkpointing(device):
    from torch.utils.checkpoint import checkpoint

    model = nn.Sequential(nn.Dropout(), small_model(device))
    x = torch.ones(2, 4, device=device, requires_grad=True)
    return [
        gradients(model, checkpoint(model, x, use_reentrant=how).sum()) for how in (True, False)
    ]


@program
def forked_generator(device):
    torchrun = mock.patch.dict(os.environ, LOCAL_WORLD_SIZE="2")
    recording = warnings.catch_warnings(record=True, action="always")
    with torchrun, recording as warned, torch.random.fork_rng():
        inside = torch.rand(2, device=device)
    return inside.tolist(), torch.rand(2, device=device).tolist(), len(warned)


@program
def scaled_steps(device):
    model, scaler = small_model(device), torch.amp.GradScaler(device, init_scale=4.0)
    for options in ({}, {"foreach": True}, {"fused": True}):
        optimizer = torch.optim.AdamW(model.parameters(), **options)
        with torch.autocast(device):
            loss = model(torch.ones(2, 4, device=device)).sum()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
    return model[0].weight.round(decimals=4).tolist()


@program
def profiler(device):
    with torch.profiler.profile(profile_memory=True) as profile:
        torch.ones(2, 2, device=device).mm(torch.ones(2, 2, device=device))
    events = profile.key_averages()
    headings = events.table().splitlines()[1].split()
    return headings, [each.count for each in events if each.key == "aten::mm"]


@program
def timer(device):
    from torch.utils.benchmark import Timer

    return Timer("x + 1", globals={"x": torch.ones(2, device=device)}).timeit(2).number_per_run


@program
def compiled(device):
    # On the CPU, Inductor would spend most of a minute in the C++ compiler.
    model = small_model(device)
    run = torch.compile(model, backend="aot_eager" if device == "cpu" else "inductor")
    return gradients(model, run(torch.ones(2, 4, device=device)).sum())


@program
def compiled_graphs(device):
    """A wrapper of ours must not keep Dynamo from a module, or cut its graph."""

    def backend(graph, inputs):
        sizes.append(len(graph.graph.nodes))
        return graph

    sizes, x = [], torch.ones(1, 2, 4, device=device)
    layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True, device=device)
    torch.compile(nn.TransformerEncoder(layer, 1), backend=backend, fullgraph=True)(x)
    model = small_model(device)
    model.compile(backend=backend)
    model(x).sum().backward()
    torch.compile(torch.optim.SGD(model.parameters(), foreach=True).step, backend=backend)()
    return sizes


@program
def trainer(device):
    import transformers

    examples = [{"input_ids": row, "labels": row} for row in torch.arange(16).view(4, 4)]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(folder, max_steps=2, report_to=[])
        trainer = transformers.Trainer(language_model(), arguments, train_dataset=examples)
        return round(trainer.train().training_loss, 4), str(trainer.model.device)


@program
def adapter(device):
    import peft

    config = peft.LoraConfig(r=2, fan_in_fan_out=True, init_lora_weights=False)
    with tempfile.TemporaryDirectory() as folder:
        peft.get_peft_model(language_model(), config).save_pretrained(folder)
        model = peft.PeftModel.from_pretrained(language_model().to(device), folder)
    logits = model(torch.arange(4, device=device)[None]).logits
    return str(model.device), logits[0, 0].round(decimals=4).tolist()


# These have a meaning only on CUDA.
ON_CUDA = {}


def on_cuda(function):
    ON_CUDA[function.__name__] = function
    return function


@on_cuda
def pinned_memory(device):
    made = torch.ones(2).pin_memory(), torch.ones(2, pin_memory=True)
    copied = torch.ones(2, device=device).to("cpu", non_blocking=True)
    torch.accelerator.synchronize(device)
    storage = torch.UntypedStorage(8).pin_memory()
    return [each.is_pinned() for each in (*made, copied, storage)], copied.tolist()


@on_cuda
def memory_statistics(device):
    before = torch.accelerator.memory_allocated()
    x = torch.ones(2**20, device=device)
    return torch.accelerator.memory_allocated() - before >= x.nbytes


@on_cuda
def captured_step(device):
    model, x = small_model(device), torch.ones(2, 4, device=device)
    optimizer = torch.optim.Adam(model.parameters(), capturable=True)

    def step():
        optimizer.zero_grad()
        model(x).sum().backward()
        optimizer.step()

    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        step()
    with torch.cuda.graph(graph, stream=side):
        step()
    graph.replay()
    return model[0].weight.round(decimals=4).tolist()


def report(programs, device):
    """Print each outcome at once, so that a crash loses only the later ones."""
    for name, run in programs.items():
        try:
            torch.manual_seed(0)
            outcome = {"result": run(device)}
        except Exception:
            outcome = {"error": traceback.format_exc()}
        print(f"\n{MARK}{json.dumps({name: outcome})}", flush=True)


class Run:
    """A module that calls `report`, started in a process of its own."""

    def __init__(self, module, *arguments):
        root = Path(__file__).parents[2]
        settings = {"PYTHONPATH": str(root), "HF_HUB_OFFLINE": "1", "JAX_PLATFORMS": "cpu"}
        loopback = "lo" if sys.platform == "linux" else "lo0"
        settings |= {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
        settings |= {"NCCL_NET": "Socket", "NCCL_NET_PLUGIN": "none"}
        command = [sys.executable, "-m", module, *arguments]
        self.process = subprocess.run(
            command, env=os.environ | settings, capture_output=True, text=True, timeout=500
        )

    def result(self, name):
        outcomes = {}
        for line in self.process.stdout.splitlines():
            if line.startswith(MARK):
                outcomes |= json.loads(line.removeprefix(MARK))
        assert name in outcomes, self.process.stderr
        assert "result" in outcomes[name], outcomes[name]["error"]
        return outcomes[name]["result"]


if __name__ == "__main__":
    device, when, *names = sys.argv[1:]
    warnings.simplefilter("ignore")
    if when == "after":
        importlib.import_module("lazytensor.torch")
    programs = PROGRAMS if device == "cpu" else PROGRAMS | ON_CUDA
    report({name: programs[name] for name in names or programs}, device)

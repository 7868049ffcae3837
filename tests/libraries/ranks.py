"""One of two ranks on loopback: `ranks FOLDER SCENARIO ...`. It prints JSON."""

import copy
import json
import os
import sys
import traceback
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

import lazytensor as lt
import lazytensor.torch
from tests.distributed.support import small_batch, small_model, train_step
from tests.libraries import support

STEPS = 6
RANK = int(os.environ.get("RANK", 0))
DEVICE = f"lazytensor:{RANK}"


def own_batch(step):
    return [torch.tensor(x).chunk(2)[RANK].to(DEVICE) for x in small_batch(step)]


def mean_of(loss):
    loss = loss.detach().clone()
    dist.all_reduce(loss, dist.ReduceOp.AVG)
    return loss.item()


def train(model, optimizer, steps):
    return [mean_of(train_step(torch, model, optimizer, *own_batch(step))) for step in steps]


def collectives(device, group=None):
    """What each collective gives. The test compares that with gloo's answers on the CPU."""

    def own(*shape, dtype=torch.float32):
        count = torch.Size(shape).numel()
        return (torch.arange(count) * (RANK + 2) - 2).view(shape).to(device, dtype)

    found, Op = {}, dist.ReduceOp
    cases = [(Op.SUM, torch.float32), (Op.MAX, torch.int64), (Op.MIN, torch.bfloat16)]
    for op, dtype in [*cases, (Op.PRODUCT, torch.float64), (Op.BXOR, torch.int32), (Op.MAX, bool)]:
        dist.all_reduce(x := own(2, 3, dtype=dtype), op, group)
        found[f"all_reduce {op} {dtype}"] = x
    dist.all_reduce(x := own(2, 3).t(), group=group, async_op=True).wait()
    found["transposed"] = x
    dist.broadcast(x := -own(3) * 0, 1, group)
    found["broadcast"] = x.signbit()
    dist.reduce(x := own(3), 1, group=group)
    found["reduce"] = x if RANK else None
    dist.all_gather(parts := [own(3), own(3)], own(3), group)
    found["all_gather"] = torch.stack(parts)
    dist.all_gather_into_tensor(x := own(6), own(3), group)
    found["all_gather_into_tensor"] = x
    dist.gather(own(3), parts := None if RANK else [own(3), own(3)], 0, group)
    found["gather"] = parts and torch.stack(parts)
    dist.scatter(x := own(3), [own(3), -own(3)] if RANK else None, 1, group)
    found["scatter"] = x
    dist.reduce_scatter_tensor(x := own(3), own(6), group=group)
    found["reduce_scatter_tensor"] = x
    dist.all_to_all_single(x := own(4, 2), own(4, 2), group=group)
    found["all_to_all"] = x
    received, sent = ([1, 0], [1, 3]) if RANK == 0 else ([3, 4], [0, 4])
    dist.all_to_all_single(x := own(sum(received)), own(4), received, sent, group)
    found["uneven all_to_all"] = x
    other, x = 1 - RANK, own(3)
    for work in [dist.isend(own(3), other, group), dist.irecv(x, other, group)]:
        work.wait()
    found["ring"] = x
    dist.all_gather_object(objects := [None, None], {"rank": "x" * RANK}, group)
    dist.barrier(group)
    return {k: x.tolist() if x is not None else x for k, x in found.items()} | {"objects": objects}


def collectives_like_gloo(folder):
    expected = collectives("cpu", dist.new_group(backend="gloo"))
    return expected, collectives(DEVICE), collectives("cpu", dist.new_group())


def bad_calls(folder):
    def error_of(call):
        try:
            call()
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    x = torch.ones(2, device=DEVICE)
    errors = [
        error_of(lambda: dist.all_reduce(torch.ones(11 + RANK, device=DEVICE))),
        error_of(lambda: dist.all_gather_into_tensor(torch.ones(3, device=DEVICE), x)),
        error_of(lambda: dist.all_gather([x], x)),
        error_of(lambda: dist.all_reduce(x, dist.ReduceOp.BAND)),
        error_of(lambda: torch.ones(1, device="lazytensor:2")),
    ]
    return errors, mean_of(x.sum() * RANK)


def normalised_together(folder, device=DEVICE):
    """On the CPU, one process has both ranks' samples, in a plain batch norm."""
    norm = (nn.BatchNorm1d if device == "cpu" else nn.SyncBatchNorm)(3).to(device)
    norm.weight.data *= 2
    samples = torch.arange(30.0).view(5, 3, 2).sin() * 3 + 1
    x = (samples if device == "cpu" else samples.split([2, 3])[RANK]).to(device).requires_grad_()
    (y := norm(x)).exp().sum().backward()
    shared = norm.running_mean, norm.running_var, norm.weight.grad, norm.bias.grad
    for grad in () if device == "cpu" else shared[2:]:
        dist.all_reduce(grad)
    return torch.cat([y[-3:], x.grad[-3:]]).flatten().tolist() + torch.cat(shared).tolist()


def data_parallel(folder):
    """Rank 0 alone reads in mid-step, and starts from other weights than rank 1."""
    model = small_model(torch).to(DEVICE)
    model[0].bias.data += RANK
    if RANK == 0:
        model[1].register_forward_hook(lambda module, given, y: (y.sum().item(), None)[1])
    model = nn.parallel.DistributedDataParallel(model, [RANK], bucket_cap_mb=1e-4)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
    losses = train(model, optimizer, range(STEPS - 1))
    lt.metrics.reset()
    losses += train(model, optimizer, [STEPS - 1])
    return losses, lt.metrics.counters()


def unused_parameters(folder):
    model = small_model(torch).to(DEVICE)
    model.spare = nn.Parameter(torch.ones(1, device=DEVICE))
    model = nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
    return train(model, torch.optim.AdamW(model.parameters(), lr=0.1), range(STEPS))


def sharded(**options):
    model = copy.deepcopy(small_model(torch))
    for module in model[0], model[2], model:
        fully_shard(module, **options)
    return model, torch.optim.AdamW(model.parameters(), lr=0.1)


def fully_sharded(folder):
    """It stops half way, and a new model goes on from the checkpoint."""
    model, optimizer = sharded()
    losses = train(model, optimizer, range(3))
    dcp.save(dict(zip("mo", get_state_dict(model, optimizer))), checkpoint_id=folder / "fsdp")
    model, optimizer = sharded()
    state = dict(zip("mo", get_state_dict(model, optimizer)))
    dcp.load(state, checkpoint_id=folder / "fsdp")
    set_state_dict(model, optimizer, model_state_dict=state["m"], optim_state_dict=state["o"])
    losses += train(model, optimizer, range(3, STEPS))
    norm = nn.utils.clip_grad_norm_(model.parameters(), 1).full_tensor().item()
    own = model[0].weight.to_local()
    return losses, norm, [own.device.type, *own.shape], lt.metrics.counters()["fallbacks"]


def saved_in_the_background(folder):
    """Training goes on meanwhile. The checkpoint is then loaded into tensors without memory."""
    model, optimizer = sharded()
    train(model, optimizer, range(1))
    state = model.state_dict()
    saved = {name: x.full_tensor().tolist() for name, x in state.items()}
    saving = dcp.async_save(state, checkpoint_id=folder / "async")
    losses = train(model, optimizer, range(1, 3))
    saving.result()
    empty = {name: torch.empty_like(x, device="meta") for name, x in state.items()}
    dcp.load(empty, checkpoint_id=folder / "async")
    if RANK:
        own = {"x": torch.ones(2, device=DEVICE)}
        dcp.async_save(own, checkpoint_id=folder / "alone", no_dist=True).result()
        dcp.load(own := {"x": torch.zeros(2)}, checkpoint_id=folder / "alone", no_dist=True)
        assert own["x"].tolist() == [1, 1]
    loaded = {name: x.full_tensor().tolist() for name, x in empty.items()}
    return losses, saved, loaded, [*{x.to_local().device.type for x in empty.values()}]


def mixed_precision(folder):
    policy = MixedPrecisionPolicy(torch.bfloat16, torch.float32, torch.float32)
    return train(*sharded(mp_policy=policy), range(2))


def trainer(folder):
    return support.train_language_model("lazytensor", folder / "trainer", batch=2)[1]


def abandon(folder):
    """Rank 1 leaves where rank 0 goes into a collective that it has made before."""
    mean_of(torch.ones((), device=DEVICE))
    if RANK:
        sys.exit(3)
    mean_of(torch.ones((), device=DEVICE))


if __name__ == "__main__":
    # A tensor that is made before the processes join must last.
    early = torch.ones(2, device=DEVICE) * 3
    lt.sync(wait=True)
    dist.init_process_group(
        "lazytensor", device_id=torch.device(DEVICE), timeout=timedelta(seconds=120)
    )
    print(json.dumps(["early", mean_of(early.sum())]), flush=True)
    for name in sys.argv[2:]:
        try:
            outcome = globals()[name](Path(sys.argv[1]))
        except Exception:
            outcome = {"error": traceback.format_exc()}
        print(f"\n{json.dumps([name, outcome])}", flush=True)
    dist.destroy_process_group()

"""Train in several processes: torchrun --standalone --nproc-per-node 2 train_torchrun.py"""

import argparse
import os

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch.nn.functional as F
from torch import nn
from torch.distributed.checkpoint.state_dict import get_model_state_dict
from torch.distributed.fsdp import fully_shard

import lazytensor.torch  # noqa: F401 - it registers the device and the backend

FEATURES, CLASSES, BATCH = 32, 4, 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--fsdp", action="store_true", help="shard the model, and do not copy it")
    parser.add_argument("--checkpoint", help="a folder to save the model in")
    options = parser.parse_args()
    if "LOCAL_RANK" not in os.environ:
        parser.error("start it with torchrun")

    local_rank = int(os.environ["LOCAL_RANK"])
    device = torch.device("lazytensor", local_rank)  # was "cuda"
    dist.init_process_group("lazytensor", device_id=device)  # was "nccl"
    rank, ranks = dist.get_rank(), dist.get_world_size()

    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, CLASSES)).to(device)
    if options.fsdp:
        for module in model[0], model[2], model:
            fully_shard(module)
    else:
        model = nn.parallel.DistributedDataParallel(model, device_ids=[local_rank])
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)

    for step in range(1, options.steps + 1):
        # The task is to say which of the first few features is largest.
        x = torch.randn(BATCH, FEATURES)[rank::ranks].to(device)
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), x[:, :CLASSES].argmax(1))
        loss.backward()
        optimizer.step()
        if step % 20 == 0 or step == options.steps:
            dist.all_reduce(loss := loss.detach(), dist.ReduceOp.AVG)
            if rank == 0:
                print(f"step {step}, loss: {loss.item():.3f}")

    if options.checkpoint:
        dcp.save(get_model_state_dict(model), checkpoint_id=options.checkpoint)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()

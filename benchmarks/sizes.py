"""Sizes that change: training on batches of many lengths, and `generate`, beside PyTorch eager."""

import argparse
import copy
import itertools
import random
import statistics
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import torch
import transformers
from torch import nn

import lazytensor as lt
import lazytensor.torch

DEVICE = "lazytensor"
STEPS, BATCH, VOCABULARY = 60, 8, 2000
LENGTHS = random.Random(0).sample(range(20, 121), STEPS)
PROMPTS = "Once upon a time there was", "The history of the city of Paris begins with a small tribe"
DECODERS = {
    "distilgpt2": ("distilbert/distilgpt2", torch.float32),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M", torch.float32),
    "smollm2-bf16": ("HuggingFaceTB/SmolLM2-135M", torch.bfloat16),
}


class Convolutional(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        blocks = (
            (nn.Conv1d(width, width, 3, padding=1), nn.BatchNorm1d(width), nn.ReLU())
            for _ in range(layers)
        )
        self.embedding, self.head = nn.Embedding(VOCABULARY, width), nn.Linear(width, 10)
        self.layers = nn.Sequential(*(each for block in blocks for each in block), nn.MaxPool1d(2))

    def forward(self, input_ids: torch.Tensor, **others: Any) -> dict[str, torch.Tensor]:
        logits = self.head(self.layers(self.embedding(input_ids).mT).mean(2))
        return {"loss": nn.functional.cross_entropy(logits, input_ids[:, 0] % 10)}


def make_model(name: str, width: int = 256, layers: int = 4) -> nn.Module:
    torch.manual_seed(0)
    if name == "cnn":
        return Convolutional(width, layers)
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    sizes |= {"num_attention_heads": 4, "vocab_size": VOCABULARY}
    if name == "llama":
        return transformers.LlamaForCausalLM(transformers.LlamaConfig(**sizes, use_cache=False))
    rates = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    return transformers.BertForMaskedLM(transformers.BertConfig(**sizes, **rates))


def measured(action: Callable[[], Any]) -> tuple[Any, float, Counter[str]]:
    before, start = lt.metrics.counters(), perf_counter()
    result = action()
    return result, perf_counter() - start, lt.metrics.counters() - before


def settle(action: Callable[[], Any], allowed: int = 0) -> int:
    """Repeat it until no more than so many of its graphs run uncompiled. Returns how often."""
    for count in range(1, 60):
        counts = measured(action)[2]
        if counts["interpreted"] <= allowed and not counts["compiles"]:
            return count
    raise RuntimeError("it has not settled in XLA")


def trainer(model: nn.Module, device: str, shards: int = 1) -> Callable[[int], float]:
    """Takes a length, and returns the loss of a step on a padded batch of that length."""
    model = copy.deepcopy(model).to(device)
    if shards > 1 and device == DEVICE:
        lt.distributed.fully_shard(model, lt.Mesh({"data": shards}))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

    def step(length: int) -> float:
        source = torch.Generator().manual_seed(length)
        ids = torch.randint(VOCABULARY, (BATCH, length), generator=source)
        mask = torch.arange(length) < length - torch.arange(BATCH)[:, None]
        batch = {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}
        optimizer.zero_grad()
        loss = model(**{name: x.to(device) for name, x in batch.items()})["loss"]
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def training(name: str, width: int, layers: int, shards: int) -> Iterator[str]:
    model, mean = make_model(name, width, layers), round(statistics.mean(LENGTHS))
    ours, eager, fixed = (trainer(model, device, shards) for device in (DEVICE, "cpu", DEVICE))
    first = [measured(lambda n=n: ours(n)) for n in LENGTHS]
    expected = [measured(lambda n=n: eager(n)) for n in LENGTHS]
    gap = max(abs(a[0] - b[0]) / b[0] for a, b in zip(first, expected))
    whole, theirs = sum((run[2] for run in first), Counter()), sum(run[1] for run in expected)
    yield f"{whole['compiles']} compiles in {STEPS} steps, with losses within {gap:.0e} of eager's"
    new = sum(run[1] for run in first[1:]) / sum(run[1] for run in expected[1:])
    yield f"after the first, those steps take {new:.2f} of eager's time, each on a new length"
    passes = settle(lambda: list(map(ours, LENGTHS)))
    with lt.configure(bound_sizes=False):
        for _ in range(4):
            fixed(mean)
    times = [
        [measured(lambda f=f, n=n: f(n))[1] for f, n in ((ours, x), (fixed, mean))] for x in LENGTHS
    ]
    changing, steady = map(statistics.mean, zip(*times))
    yield f"{passes} passes later, a step takes {changing / steady:.2f} of one of length {mean}"
    yield f"that is {1000 * changing:.0f} ms, or {changing * STEPS / theirs:.2f} of eager's"


def decoding(name: str, calls: int, options: dict[str, Any]) -> Iterator[str]:
    repository, dtype = DECODERS[name]
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    eager = transformers.AutoModelForCausalLM.from_pretrained(repository, dtype=dtype)
    model = copy.deepcopy(eager).to(DEVICE)
    options = options | {"min_new_tokens": 100, "max_new_tokens": 100, "pad_token_id": 0}

    def generate(model: Any, prompt: str) -> list[int]:
        return model.generate(**tokenizer(prompt, return_tensors="pt").to(model.device), **options)[
            0
        ].tolist()

    first = [measured(lambda x=each: generate(x, PROMPTS[0]))[1] for each in (model, eager)]
    yield f"the first call takes {first[0]:.1f} s, {first[0] / first[1]:.2f} of eager's"
    words = " ".join(PROMPTS * 3).split()
    prompts = itertools.cycle(" ".join(words[: 3 + call * 7 % 40]) for call in range(calls))
    # A prompt is a graph too, which is seldom worth compiling.
    count = settle(lambda: [generate(model, next(prompts)) for _ in range(2)], allowed=4)
    yield f"its tokens are all in XLA after {2 * count} more calls"
    tokens, seconds, counts = measured(lambda: generate(model, PROMPTS[1]))
    expected, theirs, _ = measured(lambda: generate(eager, PROMPTS[1]))
    kinds = ", ".join(
        f"{counts[x]} {x}" for x in ("executions", "compiles", "interpreted", "fallbacks")
    )
    yield f"the next takes {seconds:.2f} s, {seconds / theirs:.2f} of eager's: {kinds}"
    yield f"{sum(a == b for a, b in zip(tokens, expected))} of its {len(tokens)} tokens are eager's"
    if dtype is not torch.float32:
        yield _logit_gaps(model, eager, expected)
    later, ratios = [], []
    for call, prompt in zip(range(calls - 2), prompts):
        later.append(measured(lambda x=prompt: generate(model, x))[1])
        # In turns, since a machine's speed drifts.
        if call % 3 == 0:
            ratios.append(later[-1] / measured(lambda x=prompt: generate(eager, x))[1])
    if later:
        yield f"over {len(later)} more, a call takes {statistics.median(ratios):.2f} of eager's"
        yield f"and the slowest takes {max(later) / statistics.median(later):.2f} times the median"


def _logit_gaps(model: Any, eager: Any, tokens: list[int]) -> str:
    """Each decodes the same tokens, one at a time."""

    def logits(model: Any) -> torch.Tensor:
        start = torch.tensor([tokens[:-100]], device=model.device)
        options = {"output_logits": True, "return_dict_in_generate": True, "max_new_tokens": 100}
        forced = {"prefix_allowed_tokens_fn": lambda row, past: [tokens[len(past)]]}
        found = model.generate(start, pad_token_id=0, **options, **forced).logits
        return torch.cat([each.cpu() for each in found])

    ours, theirs, exact = logits(model), logits(eager), logits(copy.deepcopy(eager).float())
    gaps = [
        (a - b).square().mean().sqrt().item()
        for a, b in ((ours, theirs), (ours, exact), (theirs, exact))
    ]
    return "its logits are {:.3f} from eager's and {:.3f} from float32's; eager's, {:.3f}".format(
        *gaps
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.sizes", description=__doc__)
    names = ["bert", "llama", "cnn", *DECODERS]
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--shards", type=int, default=1, help="train on a mesh of this size")
    parser.add_argument("--calls", type=int, default=40, help="of generate")
    parser.add_argument("--beams", type=int, default=1)
    parser.add_argument("--static-cache", action="store_true")
    options = parser.parse_args()
    decode = {"num_beams": options.beams} | (
        {"cache_implementation": "static"} if options.static_cache else {}
    )
    warnings.simplefilter("ignore")
    lt.configure(cache_dir=None)
    for name in options.parts:
        is_decoder = name in DECODERS
        lines = (
            decoding(name, options.calls, decode)
            if is_decoder
            else training(name, options.width, options.layers, options.shards)
        )
        for line in lines:
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()

"""Jobs on stock libraries. Each takes a device, and how many times its usual length to run.

A job yields once when it is set up, and then after each *lap*, such as a step or a request: the
name of the phase, and results that must be eager's.
"""

import random
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import transformers
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss

from benchmarks import workloads

Laps = Iterator[tuple[str, Any]]
JOBS: dict[str, Callable[[str, int], Laps]] = {}
READY = "", ()
_TEXT = (
    "rain fell on the harbour while two sailors mended nets and a baker carried warm loaves past "
    "the station where children waited for an early train to the northern hills"
)


def job(function: Callable[[str, int], Laps]) -> None:
    JOBS[function.__name__] = function


def text(fewest: int, most: int) -> str:
    return " ".join(random.choices(_TEXT.split(), k=random.randint(fewest, most)))


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


@job
def embed(device: str, scale: int) -> Laps:
    """MiniLM encodes a corpus in batches of many lengths, and then answers single queries."""
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device=device)
    yield READY
    for _ in range(6 * scale):
        corpus = encoder.encode([text(3, 60) for _ in range(300)], convert_to_tensor=True)
        yield "corpus", corpus[::30, :4].cpu()
    for _ in range(40 * scale):
        yield "query", encoder.encode(text(3, 30))[:4]


@job
def serve(device: str, scale: int) -> Laps:
    """Four threads share a DistilBERT pipeline."""
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    classify = transformers.pipeline("text-classification", name, device=device)
    yield READY
    with ThreadPoolExecutor(4) as threads:
        for _ in range(6 * scale):
            answers = threads.map(classify, [text(3, 80) for _ in range(40)])
            yield "requests", [best["score"] for (best,) in answers]


@job
def translate(device: str, scale: int) -> Laps:
    """Beam search with T5-small."""
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small").to(device)
    yield READY
    for _ in range(10 * scale):
        sources = [f"translate English to French: {text(5, 18)}" for _ in range(2)]
        batch = tokenizer(sources, padding=True, return_tensors="pt").to(device)
        yield "beams", model.generate(**batch, num_beams=4, max_new_tokens=30).cpu()


@job
def chat(device: str, scale: int) -> Laps:
    """distilgpt2 makes one token, and then answers of 100."""
    tokenizer = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").to(device)
    yield READY
    for phase, count in [("first token", 1), *[("100 tokens", 100)] * scale]:
        prompt = tokenizer(text(5, 20), return_tensors="pt").to(device)
        options = {"min_new_tokens": count, "max_new_tokens": count, "pad_token_id": 0}
        yield phase, model.generate(**prompt, **options).cpu()


@job
def fine_tune(device: str, scale: int) -> Laps:
    """DINOv2-small classifies images, and then trains on them."""
    load = transformers.AutoModelForImageClassification.from_pretrained
    model = load("facebook/dinov2-small", num_labels=10).to(device)
    yield READY
    for _ in range(8 * scale):
        with torch.no_grad():
            logits = model(torch.randn(4, 3, 224, 224).to(device)).logits.cpu()
        yield "classify", logits
    optimizer = torch.optim.AdamW(model.train().parameters(), 1e-5)
    for _ in range(6 * scale):
        images, labels = torch.randn(2, 3, 224, 224).to(device), torch.randint(10, (2,)).to(device)
        yield "train", descend(optimizer, model(images, labels=labels).loss)


@job
def small_gpt(device: str, scale: int) -> Laps:
    """The workload `gpt` trains, and then samples with no cache and no read until the end."""
    model, inputs, targets = (each.to(device) for each in workloads.build("gpt", torch))
    optimizer = torch.optim.AdamW(model.parameters())
    yield READY
    for _ in range(30 * scale):
        yield "train", descend(optimizer, cross_entropy(model(inputs), targets))
    for _ in range(3 * scale):
        tokens = inputs[:1, :2]
        with torch.no_grad():
            while tokens.shape[1] < inputs.shape[1]:
                tokens = torch.cat([tokens, model(tokens)[None, -1:].argmax(2)], 1)
        yield "sample", tokens.cpu().shape


@job
def act(device: str, scale: int) -> Laps:
    """A tiny policy reads an action for each observation, and learns from each episode."""
    policy = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 2)).to(device)
    optimizer = torch.optim.Adam(policy.parameters())
    yield READY
    for _ in range(10 * scale):
        seen = torch.randn(200, 4)
        with torch.no_grad():
            actions = [policy(each.to(device)).argmax().item() for each in seen]
        yield "episode", ()
        loss = cross_entropy(policy(seen.to(device)), torch.tensor(actions).to(device))
        yield "train", descend(optimizer, loss)


@job
def solve(device: str, scale: int) -> Laps:
    """A neural ODE, with a solver that chooses its own steps."""
    from torchdiffeq import odeint

    field = nn.Sequential(nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 2)).to(device)
    optimizer, times = torch.optim.Adam(field.parameters()), torch.linspace(0, 2, 8).to(device)
    yield READY
    for _ in range(10 * scale):
        start = torch.randn(256, 2).to(device)
        path = odeint(lambda _, state: field(state), start, times, rtol=1e-4, atol=1e-5)
        yield "train", descend(optimizer, mse_loss(path[-1], start / 4))


@job
def score(device: str, scale: int) -> Laps:
    """torchmetrics follows a classifier."""
    import torchmetrics

    kinds = torchmetrics.Accuracy, torchmetrics.AUROC, torchmetrics.CalibrationError
    metrics = torchmetrics.MetricCollection([x("multiclass", num_classes=10) for x in kinds])
    model = nn.Sequential(nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 10))
    metrics.to(device), model.to(device).requires_grad_(False)
    yield READY
    for _ in range(4 * scale):
        for _ in range(20):
            x, labels = torch.randn(256, 256).to(device), torch.randint(10, (256,)).to(device)
            metrics.update(model(x), labels)
        yield "epoch", [each.item() for each in metrics.compute().values()]
        metrics.reset()


@job
def experts(device: str, scale: int) -> Laps:
    """A small mixture of experts trains."""
    sizes = {"vocab_size": 1000, "hidden_size": 128, "intermediate_size": 256}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.MixtralConfig(**sizes, **heads, num_hidden_layers=2)
    model = transformers.MixtralForCausalLM(config).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    yield READY
    for _ in range(16 * scale):
        ids = torch.randint(1000, (4, 64)).to(device)
        yield "train", descend(optimizer, model(ids, labels=ids).loss)


def _tagging(device: str, scale: int, is_packed: bool) -> Laps:
    recurrent = nn.LSTM(128, 128, 2, batch_first=True, bidirectional=True)
    layers = nn.ModuleList([nn.Embedding(2000, 128), recurrent, nn.Linear(256, 10)]).to(device)
    optimizer = torch.optim.Adam(layers.parameters())
    yield READY
    for _ in range(40 * scale):
        length = random.randint(20, 80)
        words, tags = (torch.randint(n, (32, length)).to(device) for n in (2000, 10))
        x = layers[0](words)
        if is_packed:
            lengths = [length, *(random.randint(5, length) for _ in range(31))]
            x = nn.utils.rnn.pack_padded_sequence(x, lengths, True, enforce_sorted=False)
        x = recurrent(x)[0]
        x = nn.utils.rnn.pad_packed_sequence(x, True)[0] if is_packed else x
        yield "train", descend(optimizer, cross_entropy(layers[2](x).flatten(0, 1), tags.flatten()))


@job
def tag(device: str, scale: int) -> Laps:
    """A bidirectional LSTM trains on batches of many lengths."""
    return _tagging(device, scale, is_packed=False)


@job
def tag_packed(device: str, scale: int) -> Laps:
    return _tagging(device, scale, is_packed=True)

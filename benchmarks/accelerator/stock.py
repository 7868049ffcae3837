"""An ordinary PyTorch training loop over a stock transformers model, under bfloat16 autocast."""

from collections.abc import Callable

import torch
import transformers

from benchmarks.accelerator.sizes import Language, Vision


def _config(name: str, size: Language) -> transformers.PreTrainedConfig:
    shared = {
        "vocab_size": size.vocabulary,
        "num_hidden_layers": size.layers,
        "hidden_size": size.width,
        "num_attention_heads": size.heads,
        "max_position_embeddings": size.length,
        "tie_word_embeddings": True,
    }
    if name == "llama":
        return transformers.LlamaConfig(
            intermediate_size=size.hidden, num_key_value_heads=size.groups, **shared
        )
    rates = {} if name == "gpt2-dropout" else {"attn_pdrop": 0, "embd_pdrop": 0, "resid_pdrop": 0}
    return transformers.GPT2Config(n_inner=size.hidden, **rates, **shared)


def build(name: str, size: Language | Vision) -> tuple[torch.nn.Module, torch.Tensor, torch.Tensor]:
    """The model, inputs and labels, which are the same in every process."""
    torch.manual_seed(0)
    if isinstance(size, Language):
        ids = torch.randint(size.vocabulary, (size.batch, size.length))
        return transformers.AutoModelForCausalLM.from_config(_config(name, size)), ids, ids
    config = transformers.ResNetConfig(
        embedding_size=size.stem,
        depths=list(size.depths),
        hidden_sizes=[4 * size.stem << stage for stage in range(len(size.depths))],
        num_labels=size.classes,
    )
    images = torch.randn(size.batch, 3, size.side, size.side)
    labels = torch.randint(size.classes, (size.batch,))
    return transformers.ResNetForImageClassification(config), images, labels


def make_step(
    name: str, size: Language | Vision, device: str, compile_mode: str | None = None
) -> Callable[[], torch.Tensor]:
    model, inputs, labels = (each.to(device) for each in build(name, size))
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-4)
    forward = torch.compile(model, mode=compile_mode) if compile_mode else model

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16):
            loss = forward(inputs, labels=labels).loss
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step

"""A script for `lazytensor check`: one step of a Llama of 1.2B parameters at length 4,096.

With the argument `checkpointing`, it checkpoints each layer.
"""

import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import lazytensor.torch  # noqa: F401

config = LlamaConfig(
    vocab_size=128_256,
    hidden_size=2048,
    intermediate_size=8192,
    num_hidden_layers=16,
    num_attention_heads=32,
    num_key_value_heads=8,
    tie_word_embeddings=True,
    use_cache=False,
)
with torch.device("lazytensor"):
    model = LlamaForCausalLM(config)
if "checkpointing" in sys.argv:
    model.gradient_checkpointing_enable()
optimizer = torch.optim.AdamW(model.parameters())
ids = torch.randint(config.vocab_size, (1, 4096)).to("lazytensor")
with torch.autocast("lazytensor", torch.bfloat16):
    loss = model(ids, labels=ids).loss
loss.backward()
optimizer.step()

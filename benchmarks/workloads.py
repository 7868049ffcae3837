"""The training workloads that the speed targets refer to.

`build(name, T)` takes the tensor library, `torch` or `lazytensor`: the same code runs on both.
Those of `STOCK` are models of transformers, for `torch` alone. `llama` is so small that the host
bounds it, as it bounds a large one on an accelerator.
One step is zero_grad, forward, cross-entropy, backward, AdamW(lr=1e-3).step() and loss.item().
"""

import numpy as np

NAMES = ("mlp", "lstm", "gpt", "cnn")
STOCK = ("llama", "resnet", "mobilenet")


def build(name, T):
    """Return (model, inputs, targets)."""
    nn, F = T.nn, T.nn.functional

    class LSTM(nn.Module):
        def __init__(self):
            super().__init__()
            self.input, self.hidden, self.head = (
                nn.Linear(32, 256),
                nn.Linear(64, 256),
                nn.Linear(64, 10),
            )

        def forward(self, x):
            h = c = x.new_zeros((x.shape[0], 64))
            for step in x.unbind(1):
                i, f, g, o = (self.input(step) + self.hidden(h)).chunk(4, 1)
                c = f.sigmoid() * c + i.sigmoid() * g.tanh()
                h = o.sigmoid() * c.tanh()
            return self.head(h)

    class Block(nn.Module):
        def __init__(self, width, heads):
            super().__init__()
            self.heads = heads
            self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
            self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
            self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

        def forward(self, x):
            batch, length, width = x.shape
            parts = self.qkv(self.norm1(x)).split(width, dim=2)
            q, k, v = (p.view(batch, length, self.heads, -1).transpose(1, 2) for p in parts)
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + self.out(mixed.transpose(1, 2).reshape(batch, length, width))
            return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh"))

    class GPT(nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.positions = nn.Embedding(256, 256), nn.Embedding(128, 256)
            self.blocks = nn.ModuleList([Block(256, 4) for _ in range(4)])
            self.norm, self.head = nn.LayerNorm(256), nn.Linear(256, 256)

        def forward(self, ids):
            x = self.tokens(ids) + self.positions(T.arange(ids.shape[1], device=ids.device))
            for block in self.blocks:
                x = block(x)
            return self.head(self.norm(x)).flatten(0, 1)

    class Residual(nn.Module):
        def __init__(self, width):
            super().__init__()
            self.conv1 = nn.Conv2d(width, width, 3, padding=1, bias=False)
            self.conv2 = nn.Conv2d(width, width, 3, padding=1, bias=False)
            self.norm1, self.norm2 = nn.BatchNorm2d(width), nn.BatchNorm2d(width)

        def forward(self, x):
            return F.relu(x + self.norm2(self.conv2(F.relu(self.norm1(self.conv1(x))))))

    T.manual_seed(0)
    rng = np.random.default_rng(0)

    def normal(*shape):
        return T.tensor(rng.standard_normal(shape, dtype=np.float32))

    def labels(classes, *shape):
        return T.tensor(rng.integers(classes, size=shape))

    if name == "mlp":
        layers = nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 10)
        return nn.Sequential(*layers), normal(64, 64), labels(10, 64)
    if name == "lstm":
        return LSTM(), normal(32, 32, 32), labels(10, 32)
    if name == "gpt":
        return GPT(), labels(256, 8, 128), labels(256, 8 * 128)
    if name == "cnn":
        body = (
            nn.Conv2d(3, 32, 3, padding=1),
            Residual(32),
            nn.Conv2d(32, 64, 3, 2, 1),
            Residual(64),
        )
        head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)
        return nn.Sequential(*body, *head), normal(32, 3, 32, 32), labels(10, 32)
    if name == "llama":
        return _llama(nn), labels(128, 2, 16), labels(128, 2 * 16)
    if name in STOCK:
        return _classifier(nn, name), normal(8, 3, 128, 128), labels(10, 8)
    raise ValueError(f"unknown workload {name!r}; choose from {NAMES + STOCK}")


def _llama(nn):
    from transformers import LlamaConfig, LlamaForCausalLM

    class Llama(nn.Module):
        def __init__(self):
            super().__init__()
            config = LlamaConfig(
                vocab_size=128,
                hidden_size=32,
                intermediate_size=64,
                num_hidden_layers=8,
                num_attention_heads=4,
                num_key_value_heads=2,
                use_cache=False,
            )
            self.model = LlamaForCausalLM(config)

        def forward(self, ids):
            return self.model(ids, attention_mask=ids.new_ones(ids.shape)).logits.flatten(0, 1)

    return Llama()


def _classifier(nn, name):
    """ResNet-18 or MobileNetV2."""
    from transformers import AutoModelForImageClassification, MobileNetV2Config, ResNetConfig

    if name == "resnet":
        config = ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
    else:
        config = MobileNetV2Config(classifier_dropout_prob=0.0)
    config.num_labels = 10

    class Classifier(nn.Module):
        def __init__(self):
            super().__init__()
            self.model = AutoModelForImageClassification.from_config(config)

        def forward(self, images):
            return self.model(images).logits

    return Classifier()

"""Making a configuration of transformers small, by what its fields are called."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

VOCABULARY = 128
_DEPTH = re.compile(
    r"(\w+_)?(n_layers?|num_(hidden_|decoder_|encoder_)?layers|(en|de)coder_layers|depth)|layers"
)
_RANDOM = re.compile(r"drop|jitter|noise|mask_(time|feature)_prob|spec_augment|num_denoising")
_TOKEN = re.compile(r"\w+_(token|bos|eos|pad|start|end)_(ids?|index)|(pad|bos|eos|unk|mask)_index")
_LAYER_NUMBERS = re.compile(r"\w+_(indexes|idxs|indices|layer|layers)")


def _limits(head: int) -> dict[str, int]:
    """By a pattern of names. All widths are equal, since the parts of a model pass values on."""
    return {
        r"(\w+_)?(vocab_size\w*|vocab_offset)|num_embeddings|codebook_size": VOCABULARY,
        r"qk_(rope|nope)_head_dim|rotary_dim": head // 2,
        r"(\w+_)?(head_dim|d_head|dim_head|head_size)|d_kv|kv_channels": head,
        r"(\w+_)?(num|n|attention)_(\w+_)?heads?": 2,
        r"\w*(per_tok|per_token|moe_k|moe_topk|top_k_experts)": 2,
        r"(\w+_)?(num|n)_(local_|routed_)?experts": 4,
        r"n_groups?|topk_group|mamba_n_groups|first_k_dense_replace": 1,
        r"(mamba_)?expand|\w+_layer_offset": 1,
        r"\w+_layer_period|n_shared_experts": 2,
        r"\w*(intermediate|ffn|feedforward|feed_forward|mlp|expert)\w*_(size|dim)\w*": 3 * head,
        r"d_ff|d_inner|n_inner|dff|dim_feedforward|\w*linear_units": 3 * head,
        r"(\w+_)?(hidden_(size|dim)\w*|(embed|emb|embedding|projection|output)_(size|dim))": 2
        * head,
        r"(\w+_)?(d_model|n_embd|lora_rank|proj_dim|proj_size|conv_dim|conv_channels|d_ssm)|dim": 2
        * head,
        r"(\w+_)?(d_state|state_size|chunk_size)|sliding_window|num_conv_pos_embeddings": 16,
        r"max_position_embeddings|n_positions": 512,
        r"num_queries|mm_tokens_per_image": 4,
        r"image_size": 64,
    }


# Some defaults leave these out, though the model needs them.
_NEEDED = re.compile(r"head_dim|vocab_size|num_key_value_heads|\w+_experts|\w+_per_tok")
_SHALLOW = dict(list(_limits(0).items())[:1])
# One for each stage of a network for images.
_STAGES = {r"depths|\w*num_blocks|\w*num_block_repeats|stage_numb_of_layers": 1}
_NARROW_STAGES = _STAGES | {r"\w*hidden_sizes|\w*_channels": 32}


def smaller(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The smallest comes first. The others leave more as it is, for models that depend on that."""
    narrow = _limits(16)
    whole_images = {name: most for name, most in narrow.items() if name != "image_size"}
    choices = narrow | _NARROW_STAGES, whole_images | _STAGES, _limits(64), _limits(128)
    for limits in *choices, _SHALLOW | _STAGES | {"image_size": 64}, _SHALLOW | _STAGES:
        for layers in 1, 2, 4:
            yield _shrunk(fields, limits, layers, {})


def _shrunk(
    fields: dict[str, Any], limits: dict[str, int], layers: int, tokens: dict[int, int]
) -> Any:
    def small(name: str, value: Any) -> Any:
        if type(value) is dict:
            return _shrunk(value, limits, layers, tokens)
        most = next((n for pattern, n in limits.items() if re.fullmatch(pattern, name)), None)
        if value is None and _NEEDED.fullmatch(name):
            return most
        if name in ("architecture", "backbone") and str(value).startswith("resnet"):
            return "resnet10t"
        if type(value) in (list, tuple):
            return type(value)(small(name, each) for each in value)
        if _RANDOM.search(name) and type(value) in (bool, int, float):
            return type(value)(0)
        if type(value) is not int:
            return value
        if _TOKEN.fullmatch(name) and value > 9:
            return tokens.setdefault(value, VOCABULARY - 1 - len(tokens))
        return min(value, most or value)

    return {name: small(str(name), value) for name, value in _shallow(fields, layers).items()}


def _shallow(fields: dict[str, Any], layers: int) -> dict[str, Any]:
    """Keep one layer of each kind, and at least that many `layers`."""
    depths = {x: n for x, n in fields.items() if type(n) is int and _DEPTH.fullmatch(str(x))}
    if not depths or "depths" in fields:
        return fields
    lists = {x: each for x, each in fields.items() if type(each) in (list, tuple) and each}
    depth = fields.get("num_hidden_layers") or max(depths.values())
    by_layer = {x: each for x, each in lists.items() if len(each) == depth and x != "stage_names"}
    kinds = [str([each[i] for each in by_layer.values()]) for i in range(depth)]
    kept = [i for i, kind in enumerate(kinds) if kinds.index(kind) == i][:3]
    kept = sorted([*kept, *(i for i in range(depth) if i not in kept)][: max(len(kept), layers)])
    changed: dict[str, Any] = {name: min(n, len(kept)) for name, n in depths.items()}
    for name, each in lists.items():
        if name in by_layer:
            changed[name] = type(each)(each[i] for i in kept)
        elif _LAYER_NUMBERS.fullmatch(name) and type(each[0]) is int:
            changed[name] = type(each)(range(len(kept))[-len(each) :])
    if own := {int(i): each for i, each in (fields.get("per_layer_config") or {}).items()}:
        changed["per_layer_config"] = {new: own[i] for new, i in enumerate(kept) if i in own}
    if "vision_feature_layer" in fields:
        changed["vision_feature_layer"] = -1
    derived = "stage_names", "out_features", "qk_head_dim"
    return {name: x for name, x in (fields | changed).items() if name not in derived}

"""The architectures, and for each the small models that may stand for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch
import transformers
from transformers.models.auto import modeling_auto

from tools.zoo import batches, shrinking

_MOST_PARAMETERS = 12e6
# An architecture gets the head of the first of these that it has, or else none.
_TASKS = (
    "IMAGE_TEXT_TO_TEXT",
    "SPEECH_SEQ_2_SEQ",
    "SEQ_TO_SEQ_CAUSAL_LM",
    "MASKED_LM",
    "CAUSAL_LM",
    "OBJECT_DETECTION",
    "SEMANTIC_SEGMENTATION",
    "IMAGE_CLASSIFICATION",
    "VIDEO_CLASSIFICATION",
    "DEPTH_ESTIMATION",
    "CTC",
    "AUDIO_CLASSIFICATION",
    "BACKBONE",
)
_TIMM = """test_byobnet test_convnext test_efficientnet test_efficientnet_gn test_mambaout
    test_nfnet test_resnet test_vit test_vit3 mobilenetv3_small_050 regnetx_002 ghostnet_050
    edgenext_xx_small efficientvit_b0 mobilevitv2_050 pvt_v2_b0 xcit_nano_12_p16_224"""
_BLOCKS = {"block_out_channels": (16, 32), "layers_per_block": 1, "norm_num_groups": 8}
_HEADS = {"num_layers": 1, "num_attention_heads": 2, "attention_head_dim": 16, "in_channels": 4}
_DIFFUSERS: dict[str, dict[str, Any]] = {
    "UNet2DModel": _BLOCKS
    | {
        "in_channels": 4,
        "down_block_types": ("DownBlock2D", "AttnDownBlock2D"),
        "up_block_types": ("AttnUpBlock2D", "UpBlock2D"),
    },
    "UNet2DConditionModel": _BLOCKS
    | {
        "cross_attention_dim": 32,
        "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
        "up_block_types": ("CrossAttnUpBlock2D", "UpBlock2D"),
    },
    "AutoencoderKL": _BLOCKS
    | {
        "in_channels": 4,
        "down_block_types": ("DownEncoderBlock2D",) * 2,
        "up_block_types": ("UpDecoderBlock2D",) * 2,
    },
    "SD3Transformer2DModel": _HEADS
    | {"joint_attention_dim": 32, "caption_projection_dim": 32, "pooled_projection_dim": 32},
}


class Specimen(NamedTuple):
    family: str
    model: Any
    batch: batches.Maker


@cache
def architectures() -> dict[str, Callable[[], Iterator[Specimen]]]:
    """By "library/name". Each yields its specimens, of which the first that runs is taken."""
    heads = {task: getattr(modeling_auto, f"MODEL_FOR_{task}_MAPPING_NAMES") for task in _TASKS}
    heads[""] = modeling_auto.MODEL_MAPPING_NAMES
    chosen = {kind: (own, task) for task in reversed(heads) for kind, own in heads[task].items()}
    found: dict[str, Any] = {}
    for own, task in chosen.values():
        name = own if type(own) is str else own[0]
        found[f"transformers/{name}"] = partial(_of_transformers, name, task)
    if find_spec("timm"):
        found |= {f"timm/{name}": partial(_of_timm, name) for name in _TIMM.split()}
    if find_spec("diffusers"):
        found |= {f"diffusers/{name}": partial(_of_diffusers, name) for name in _DIFFUSERS}
    return dict(sorted(found.items()))


def _of_transformers(name: str, task: str) -> Iterator[Specimen]:
    own = getattr(transformers, name)
    # Some of them are equal.
    for fields in {str(x): x for x in shrinking.smaller(own.config_class().to_dict())}.values():
        model = None
        with suppress(Exception):
            config = own.config_class.from_dict(fields)
            with torch.device("meta"):
                count = sum(each.numel() for each in own(config).state_dict().values())
            model = own(config) if count <= _MOST_PARAMETERS else None
        for family, batch in batches.kinds(model, task) if model is not None else ():
            yield Specimen(family, model, batch)


def _of_timm(name: str) -> Iterator[Specimen]:
    import timm

    model = timm.create_model(name, num_classes=10)
    for side in None, model.pretrained_cfg["input_size"][-1]:
        yield Specimen(
            "timm", model, lambda size, side=side: {"x": batches.images(size, side)["pixel_values"]}
        )


def _of_diffusers(name: str) -> Iterator[Specimen]:
    import diffusers

    model = getattr(diffusers, name)(**_DIFFUSERS[name])
    takes = batches.parameters_of(model)

    def batch(size: int) -> batches.Batch:
        offered = dict.fromkeys(("sample", "hidden_states"), torch.randn(2, 4, 2 * size - 20, 8))
        offered["timestep"] = torch.randint(1000, (2,))
        offered["encoder_hidden_states"] = torch.randn(2, size, 32)
        offered["pooled_projections"] = torch.randn(2, 32)
        return {name: x for name, x in offered.items() if name in takes}

    yield Specimen("diffusers", model, batch)

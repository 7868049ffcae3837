"""The inputs of models, at a size that changes. A model gets the first kind that it accepts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

Batch = dict[str, Any]
# From a size of about 20. The length of a text is that, and the other sizes follow it.
Maker = Callable[[int], Batch]
_ROWS = 2


def parameters_of(model: Any) -> Any:
    return inspect.signature(model.forward).parameters


def _field(config: Any, *names: str, default: Any = None) -> Any:
    """The first of these that the configuration has, or else one of its parts."""
    parts = [getattr(config, name, None) for name in getattr(config, "sub_configs", ())]
    found = (vars(x).get(name) for x in (config, *filter(None, parts)) for name in names)
    value = next((each for each in found if each is not None), default)
    return value[-1] if type(value) in (list, tuple) else value


def _ids(*shape: int) -> torch.Tensor:
    return torch.randint(10, 24, shape)


def _mask(length: int) -> torch.Tensor:
    return (torch.arange(length) < torch.tensor([[length], [length - 3]])).long()


def text(size: int) -> Batch:
    return {"input_ids": _ids(_ROWS, size), "attention_mask": _mask(size)}


def images(
    size: int, side: int | None = None, channels: int = 3, frames: int = 0, step: int = 16
) -> Batch:
    """Where a model needs one `side`, the number of images changes."""
    rows, space = (size - 14, (side, side)) if side else (_ROWS, (step * (size - 16) + 256, 64))
    return {"pixel_values": torch.randn(rows, *[frames][: bool(frames)], channels, *space)}


def _all_images(config: Any) -> Iterator[Maker]:
    channels = _field(config, "num_channels", default=3)
    for frames in dict.fromkeys((0, _field(config, "num_frames", default=0))):
        for side, step in (None, 16), (None, 32), (_field(config, "image_size", default=64), 0):
            yield partial(images, side=side, channels=channels, frames=frames, step=step)


def _all_sounds(config: Any, name: str) -> Iterator[Maker]:
    names = "num_mel_bins", "feature_projection_input_dim", "input_feat_per_channel", "input_dim"
    bins = _field(config, *names, default=80)
    frames = 2 * _field(config, "max_source_positions", default=0) or _field(config, "max_length")
    shapes: list[Callable[[int], tuple[int, ...]]] = [
        lambda size: (_ROWS, 330 * size),
        lambda size: (_ROWS, 1, 1920 * (size - 14)),
        lambda size: (_ROWS, 8 * size, bins),
        lambda size: (_ROWS, bins, 8 * size),
        lambda size: (_ROWS, bins, frames),
        lambda size: (size - 14, frames, bins),
    ]
    for shape in shapes:
        yield lambda size, shape=shape: {name: torch.randn(shape(size))}


def _pictures(config: Any) -> Iterator[Callable[[], Batch]]:
    """One for each text: whole, in tiles, or as a list of patches."""
    side, patch = _field(config, "image_size", default=64), _field(config, "patch_size", default=1)
    sizes = torch.tensor([[side, side]] * _ROWS)
    width = 3 * _field(config, "temporal_patch_size", default=1) * patch**2
    grid = torch.tensor([[1, 4, 4]] * _ROWS)
    yield lambda: {"pixel_values": torch.randn(_ROWS, 3, side, side)}
    yield lambda: {"pixel_values": torch.randn(_ROWS, 3, side, side), "image_sizes": sizes}
    yield lambda: {"pixel_values": torch.randn(_ROWS, 1, 3, side, side)}
    yield lambda: {"pixel_values": torch.randn(_ROWS, 9, 3, side, side), "image_sizes": sizes}
    for shape in (width,), (3, patch, patch):
        yield lambda shape=shape: {
            "pixel_values": torch.randn(16 * _ROWS, *shape),
            "image_grid_thw": grid,
        }


def _patches(pictures: Callable[[], Batch], name: str, size: int) -> Batch:
    patches = torch.randn(4 * (size - 14) * 2, *pictures()["pixel_values"].shape[1:])
    return {name: patches, "grid_thw": torch.tensor([[1, 4, 2 * (size - 14)]])}


def _with_pictures(
    model: Any, pictures: Callable[[], Batch], counted: list[int], size: int
) -> Batch:
    """Where a text has a placeholder for each feature of its picture, `counted` keeps how many."""
    batch, token = text(size), _field(model.config, "image_token_id", "image_token_index")
    if token is not None:
        if not counted:
            owner = model if hasattr(model, "get_image_features") else model.base_model
            found = owner.get_image_features(**pictures(), return_dict=True).pooler_output
            found = torch.cat([x.flatten(0, -2) for x in found])
            counted.append(len(found) // _ROWS)
        places = torch.full((_ROWS, counted[0]), token)
        ids = torch.cat([_ids(_ROWS, 1), places, batch["input_ids"]], 1)
        batch = {"input_ids": ids, "attention_mask": _mask(ids.shape[1])}
        if "mm_token_type_ids" in parameters_of(model):
            batch["mm_token_type_ids"] = (ids == token).int()
    return batch | pictures()


def _boxes(count: int) -> Batch:
    return {"class_labels": torch.randint(2, (count,)), "boxes": torch.rand(count, 4) * 0.4 + 0.2}


def _labels(task: str, batch: Batch, size: int) -> Any:
    first = next(iter(batch.values()))
    if task in ("CAUSAL_LM", "MASKED_LM", "IMAGE_TEXT_TO_TEXT"):
        return _ids(*batch["input_ids"].shape)
    if task in ("SEQ_TO_SEQ_CAUSAL_LM", "SPEECH_SEQ_2_SEQ", "CTC"):
        return _ids(len(first), size - 12)
    if task == "OBJECT_DETECTION":
        return [_boxes(size - 15) for _ in first]
    if task == "SEMANTIC_SEGMENTATION":
        return torch.randint(2, (len(first), *first.shape[2:]))
    return torch.randint(2, (len(first),)) if task.endswith("CLASSIFICATION") else None


def _labelled(task: str, make: Maker, size: int) -> Batch:
    batch = make(size)
    labels = _labels(task, batch, size)
    return batch if labels is None else batch | {"labels": labels}


def _with_targets(make: Maker, size: int) -> Batch:
    batch = make(size)
    return batch | {"decoder_input_ids": _ids(len(next(iter(batch.values()))), size - 12)}


def kinds(model: Any, task: str) -> Iterator[tuple[str, Maker]]:
    """What a model of transformers may accept, and the family that it then belongs to."""
    takes, config = parameters_of(model), model.config
    sound = next((name for name in ("input_values", "input_features") if name in takes), None)
    makers: Any = ()
    if "pixel_values" in takes and "input_ids" in takes:
        family = "multimodal"
        makers = (partial(_with_pictures, model, each, []) for each in _pictures(config))
    elif "grid_thw" in takes:
        family = "vision"
        makers = (partial(_patches, each, next(iter(takes))) for each in _pictures(config))
    elif "pixel_values" in takes:
        family, makers = (
            "detection" if task == "OBJECT_DETECTION" else "vision",
            _all_images(config),
        )
    elif sound:
        family, makers = "audio", _all_sounds(config, sound)
    elif "input_ids" in takes:
        family, makers = "sequence to sequence" if config.is_encoder_decoder else "language", [text]
    for make in makers:
        yield family, partial(_labelled, task, make)
        yield family, make
        if "use_cache" in takes:
            yield family, lambda size, make=make: _labelled(task, make, size) | {"use_cache": False}
        if "decoder_input_ids" in takes:
            yield family, partial(_with_targets, make)

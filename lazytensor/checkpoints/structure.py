"""Nested state as JSON, with its arrays set aside by name.

None, bools, ints, floats and strings stand for themselves. Anything else is `[tag, content]`.
"""

from __future__ import annotations

import base64
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from lazytensor import dtypes
from lazytensor.dtypes import DType
from lazytensor.nn.parameter import Parameter
from lazytensor.tensors.functions.exchange import tensor
from lazytensor.tensors.tensor import Size, Tensor

MAX_DEPTH = 64
# safetensors gives NumPy none of these, so their bytes lie along one more dimension.
STORED_AS = {"complex128": "float64"} | {each.name: "uint8" for each in dtypes.FLOAT8}

_PLAIN = (type(None), bool, int, float, str)
_SEQUENCES: dict[str, Any] = {"size": Size, "tuple": tuple, "list": list, "set": set}
_MAPPINGS: dict[str, Any] = {"ordered_dict": OrderedDict, "dict": dict}


class Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        # Tied tensors are stored once.
        self._names: dict[Any, str] = {}

    def encode_for(self, file: object, state: Any) -> Any:
        try:
            return self.encode(state)
        except (TypeError, ValueError) as error:
            raise type(error)(f"cannot save {file}: {error}") from None

    def encode(self, value: Any, path: tuple[Any, ...] = ()) -> Any:
        if len(path) > MAX_DEPTH:
            raise ValueError(f"the state holds itself, or nests more than {MAX_DEPTH} deep")
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Tensor):
            key = value._storage.real, value._layout
            if key not in self._names:
                self._names[key] = self._set_aside(self._array_of(value), path)
            tag = "parameter" if isinstance(value, Parameter) else "tensor"
            return [tag, [self._names[key], value.dtype.name, value.requires_grad]]
        if isinstance(value, np.ndarray | np.generic):
            array = np.array(value, value.dtype.newbyteorder("="), order="C")
            tag = "array" if isinstance(value, np.ndarray) else "scalar"
            return [tag, [self._set_aside(array, path), dtypes.of(array).name, False]]
        for tag, kind in _MAPPINGS.items():
            if isinstance(value, kind):
                pairs = value.items()
                return [tag, [[self.encode(x, (*path, k)) for x in (k, v)] for k, v in pairs]]
        for tag, kind in _SEQUENCES.items():
            if isinstance(value, kind):
                return [tag, [self.encode(item, (*path, i)) for i, item in enumerate(value)]]
        if isinstance(value, complex):
            return ["complex", [value.real, value.imag]]
        if isinstance(value, bytes):
            return ["bytes", base64.b64encode(value).decode()]
        if isinstance(value, DType):
            return ["dtype", value.name]
        kind = type(value)
        raise TypeError(
            f"{_name(path)} is a {kind.__module__}.{kind.__name__}. A checkpoint holds "
            "lazytensor's tensors, NumPy arrays, plain values and containers of them; "
            "save a state_dict(), and use torch.save for PyTorch's tensors"
        )

    def _array_of(self, value: Tensor) -> Any:
        return np.array(value.detach())

    def _set_aside(self, array: np.ndarray, path: tuple[Any, ...]) -> str:
        name = _name(path).encode(errors="replace").decode()
        while name in self.arrays or name == "__metadata__":
            name += "'"
        stored = STORED_AS.get(dtypes.of(array).name)
        self.arrays[name] = array[..., None].view(stored) if stored else array
        return name


def _name(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path)) or "state"


class Decoder:
    """Malformed input raises KeyError, TypeError or ValueError."""

    def __init__(self, read: Callable[[str], np.ndarray], device: str) -> None:
        self._read, self._device = read, device
        self._loaded: dict[tuple[str, bool], Any] = {}

    def decode(self, encoded: Any, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} deep")
        if type(encoded) in _PLAIN:
            return encoded
        tag, content = encoded
        if tag in _SEQUENCES:
            return _SEQUENCES[tag]([self.decode(item, depth + 1) for item in content])
        if tag in _MAPPINGS:
            return _MAPPINGS[tag]([[self.decode(x, depth + 1) for x in pair] for pair in content])
        if tag in ("tensor", "parameter", "array", "scalar"):
            return self._array(tag, *content)
        leaves: dict[str, Callable[[Any], Any]] = {
            "complex": lambda parts: complex(*parts),
            "bytes": base64.b64decode,
            "dtype": dtypes.named,
        }
        return leaves[tag](content)

    def _array(self, tag: str, name: str, dtype: str, requires_grad: bool) -> Any:
        key = name, tag in ("tensor", "parameter")
        if key not in self._loaded:
            array = self._read(name)
            array = array.view(dtypes.named(dtype).numpy)[..., 0] if dtype in STORED_AS else array
            self._loaded[key] = tensor(array, device=self._device) if key[1] else array
        value = self._loaded[key]
        if tag == "parameter":
            return Parameter(value, requires_grad)
        if tag == "tensor":
            return value.detach().requires_grad_(requires_grad)
        return value if tag == "array" else value[()]

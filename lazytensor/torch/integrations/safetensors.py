"""safetensors knows only some devices by name, so a file is read on the CPU and uploaded."""

from __future__ import annotations

from typing import Any, Self

from lazytensor.torch.patches.stand_ins import names_ours, stand_in


class _Uploading:
    """An open file, or a slice in one."""

    def __init__(self, source: Any, device: Any) -> None:
        self._source, self._device = source, device

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def __enter__(self) -> Self:
        self._source.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._source.__exit__(*exception)

    def __getitem__(self, index: Any) -> Any:
        return self._source[index].to(self._device)

    def get_tensor(self, name: str) -> Any:
        return self._source.get_tensor(name).to(self._device)

    def get_tensors(self) -> dict[str, Any]:
        return {name: self.get_tensor(name) for name in self._source.offset_keys()}

    def get_slice(self, name: str) -> _Uploading:
        return _Uploading(self._source.get_slice(name), self._device)


def opening(native: type) -> type:
    def ours(filename: Any, framework: str, device: Any = "cpu", **options: Any) -> Any:
        is_ours = names_ours(device) and framework in ("pt", "torch", "pytorch")
        return is_ours and _Uploading(native(filename, framework, "cpu", **options), device)

    return stand_in(native, ours)

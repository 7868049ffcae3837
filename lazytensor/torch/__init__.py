"""Importing this registers the PyTorch device "lazytensor"."""

import importlib.util

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError(
        "lazytensor.torch needs PyTorch. Install lazytensor-xla with its 'torch' extra: "
        "pip install '.[torch]'",
        name="torch",
    )

from lazytensor.torch.dispatch import registration

__all__: list[str] = []

registration.install()

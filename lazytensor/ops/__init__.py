"""The op table: one definition per op, one module per family. Importing it fills the table."""

import importlib
import pkgutil

_MODULES = [each.name for each in pkgutil.walk_packages(__path__, f"{__name__}.")]
# The rules for bounded sizes name the ops, so they come last.
for _name in sorted(_MODULES, key=lambda name: ".bounded" in name):
    importlib.import_module(_name)

"""Functions and methods written on tensors, one module per family. Importing it publishes them."""

import importlib
import pkgutil

from lazytensor.tensors.publish import publish_table

publish_table()
for _family in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_family.name)

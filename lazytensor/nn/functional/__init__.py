"""`torch.nn.functional`'s names, for the torch-free API."""

from typing import TYPE_CHECKING

from lazytensor.ir.namespace import exports_of
from lazytensor.tensors.functions.activations import prelu
from lazytensor.tensors.functions.linalg.norms import cosine_similarity, pairwise_distance, pdist

_exported = exports_of(__name__)
globals().update(_exported)
__all__ = ["cosine_similarity", "pairwise_distance", "pdist", "prelu", *_exported]

if TYPE_CHECKING:
    from lazytensor.tensors.stubs.functional import *

"""The file format of a saved model, which docs/surfaces.md describes. It holds no pickle and no code."""

from .._files import archive_bytes, read_archive
from ._values import Decoder, Encoder, OwnKernelError

__all__ = ["Decoder", "Encoder", "OwnKernelError", "archive_bytes", "read_archive"]

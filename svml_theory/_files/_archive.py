"""The container: a NumPy .npz of plain arrays, one of which is a header in JSON."""

import hashlib
import io
import json
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT, VERSION = "svml-theory model", 1
# What zipfile, NumPy and json raise on bytes that are not what they claim to be.
UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)

Arrays = dict[str, NDArray[Any]]


def archive_bytes(model: dict[str, Any], arrays: Arrays) -> bytes:
    header = {"format": FORMAT, "version": VERSION, "sha256": _checksum(model, arrays), "model": model}
    members: dict[str, Any] = {"header": np.array(json.dumps(header, allow_nan=False)), **arrays}
    file = io.BytesIO()
    np.savez_compressed(file, **members)
    return file.getvalue()


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    """What `archive_bytes` was given, or a ValueError that says what the file is instead."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a saved model: `save` and `svml fit --save` write .npz archives")
        try:
            file.seek(0)
            arrays = {name: np.asarray(array) for name, array in np.load(file, allow_pickle=False).items()}
            header = json.loads(str(arrays.pop("header", "{}")))
        except UNREADABLE as error:
            raise ValueError(f"{path} is damaged, or is not a saved model: {error}") from None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved model: it is an archive without a model's header")
    if isinstance(version := header.get("version"), int) and version > VERSION:
        raise ValueError(
            f"{path} is in version {version} of the format, which is newer than the version {VERSION} that "
            "this svml-theory reads: upgrade the package"
        )
    if version != VERSION or header.get("sha256") != _checksum(header.get("model"), arrays):
        raise ValueError(f"{path} is damaged: its contents are not those that were saved")
    return header["model"], arrays


def _checksum(model: Any, arrays: Arrays) -> str:
    shapes = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([model, shapes], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()

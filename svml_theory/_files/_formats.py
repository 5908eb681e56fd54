"""Any file as text. Libraries read the binary formats, which then go the way of CSV."""

from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

MAX_MEGABYTES = 200  # cells are held as text, at some 15 times the size of the file


class Dialect(NamedTuple):
    """What the user has said about a file. None leaves it to be read from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    omit_lines: tuple[int, ...] = ()
    keep_last: bool = False
    drop_missing: bool = False
    sheet: str | None = None
    encoding: str = "utf-8"


def read_text(path: Path, dialect: Dialect) -> tuple[str, Dialect]:
    """The text, and how to read it. The content tells the format, since ImageJ calls its text .xls."""
    with path.open("rb") as file:
        if len(data := file.read(MAX_MEGABYTES * 10**6 + 1)) > MAX_MEGABYTES * 10**6:
            raise ValueError(f"it is larger than the limit of {MAX_MEGABYTES} MB; take a sample of its rows")
    if path.suffix.lower() == ".obj" and any(start in data for start in (b"\nf ", b"\nl ", b"\nvn ")):
        raise ValueError("it is an OBJ mesh, whose faces and normals would pass for points. Save it as PLY")
    kind = f"{dialect.encoding} text. Save it as UTF-8, or name its encoding, as in --encoding cp1252"
    try:
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            kind = "an .xlsx workbook. Save it as one, or as CSV"
            book = pd.ExcelFile(BytesIO(data), engine="openpyxl")
            name, kind = dialect.sheet or book.sheet_names[0], f"a --sheet among {book.sheet_names}"
            sheet = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
            return sheet.to_csv(index=False, header=False), dialect._replace(delimiter=",", sheet=name)
        if data.startswith((b"\x93NUMPY", b"ply\n", b"ply\r")):
            kind = "a PLY or NPY point cloud"
            points = _vertices(data) if data[:3] == b"ply" else np.load(BytesIO(data), allow_pickle=False)
            plain = Dialect(",", ".", bool(points.dtype.names), drop_missing=dialect.drop_missing)
            return pd.DataFrame(points).map(str).to_csv(index=False, header=plain.header), plain
        return data.decode(dialect.encoding).strip("\ufeff\x1a"), dialect._replace(sheet=None)
    except Exception as error:  # each library has its own errors for a damaged file
        raise ValueError(f"it cannot be read as {kind} ({error})") from None


def _vertices(data: bytes) -> np.ndarray:
    from trimesh.exchange.ply import load_ply  # slow to import

    cloud = load_ply(BytesIO(data), fix_texture=False, skip_materials=True)
    if len(cloud["vertices"]) != cloud["metadata"]["_ply_raw"]["vertex"]["length"]:
        raise ValueError("it has fewer points than its header says")
    return np.rec.fromarrays(cloud["vertices"].T, names="x,y,z")  # type: ignore[call-overload]

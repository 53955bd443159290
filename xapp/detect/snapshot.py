"""State records as bytes.

A snapshot is a NumPy archive of two kinds of member: `header`, which is JSON with the format version, and one record
array for each name. Records are read back field by field, so a field added later starts at zero.
"""

import io
import json
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xapp.errors import InputError

FORMAT_VERSION = 1
_EPOCH = (1980, 1, 1, 0, 0, 0)  # equal content gives equal bytes


def pack(header: dict[str, Any], **records: NDArray[np.void]) -> bytes:
    text = json.dumps({"format_version": FORMAT_VERSION, **header}).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"header": np.frombuffer(text, np.uint8), **records}.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy", _EPOCH), "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(blob: bytes, what: str, **types: np.dtype[np.void]) -> tuple[dict[str, Any], dict[str, NDArray[np.void]]]:
    try:
        if not zipfile.is_zipfile(io.BytesIO(blob)):
            raise ValueError("it is cut off, or no NumPy archive")
        with np.load(io.BytesIO(blob), allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if (version := header["format_version"]) != FORMAT_VERSION:
                raise ValueError(f"its format is version {version}, and this release reads {FORMAT_VERSION}")
            return header, {name: convert(archive[name], dtype) for name, dtype in types.items()}
    except (ValueError, KeyError, TypeError, EOFError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{what} cannot be read: {error}") from error


def convert(records: NDArray[np.void], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """Copy the fields that both types have. Padding stays zero."""
    converted = np.zeros(len(records), dtype)
    for name in set(records.dtype.names or ()) & set(dtype.names or ()):
        converted[name] = records[name]
    return converted

"""SigMF's sample formats, and the one path by which each becomes complex64 with full scale at 1."""

import re
from dataclasses import dataclass

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.iq.stream import check_values

_NAME = re.compile(r"([cr])(f32|f64|i32|i16|u32|u16|i8|u8)(?:_([lb])e)?")
ALIASES = {"fc32": "cf32", "cfile": "cf32", "fc64": "cf64", "sc16": "ci16", "cs16": "ci16", "sc8": "ci8", "cs8": "ci8"}
_REMEDY = "if its datatype is mislabelled, give the right one with --datatype"


@dataclass(frozen=True, slots=True)
class Datatype:
    number: np.dtype
    is_complex: bool

    @classmethod
    def parse(cls, name: str) -> "Datatype | None":
        """A name without a byte order is little-endian."""
        if not (match := _NAME.fullmatch(ALIASES.get(name.lower(), name.lower()))):
            return None
        form, number, order = match.groups()
        return cls(np.dtype(f"{'>' if order == 'b' else '<'}{number[0]}{int(number[1:]) // 8}"), form == "c")

    @property
    def sample_bytes(self) -> int:
        return self.number.itemsize * (2 if self.is_complex else 1)

    def decode(self, raw: bytes, origin: str) -> np.ndarray:
        numbers = np.frombuffer(raw, self.number)
        if self.number.kind == "f":
            check_values(numbers, origin, _REMEDY)
            if self.number.itemsize == 8 and _looks_single(np.frombuffer(raw, f"{self.number.str[0]}f4")):
                raise InputError(f"{origin} is labelled as 64-bit floats but holds 32-bit ones: {_REMEDY}")
            values = numbers.astype(np.float32, copy=False)
        else:
            values = np.multiply(numbers, 2.0 ** (1 - 8 * self.number.itemsize), dtype=np.float32)
            if self.number.kind == "u":
                values -= 1
        return values.view(np.complex64) if self.is_complex else values.astype(np.complex64)


def _looks_single(halves: np.ndarray) -> bool:
    """The two halves of a real double are nothing alike, but I and Q are."""
    if not np.isfinite(halves).all():
        return False
    first, second = np.abs(halves.reshape(-1, 2)).max(axis=0).tolist()
    return 0 < first < 1.9 * second and second < 1.9 * first and len(np.unique(halves[:64:2])) > 8

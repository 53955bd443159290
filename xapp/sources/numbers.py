"""Numbers as stacks and spreadsheets spell them: `5.6kbps`, `4%`, `n/a`, `1.234,5`."""

import math
import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xapp.errors import InputError
from xapp.sources.wording import quoted

NO_MEASUREMENT = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "n/a", "n.a.", "na", "#n/a", "#div/0!", "nan", "-nan", "null", "none"}
    | {"<na>", "\\n", "ovl"}  # srsRAN prints `ovl` for the power of a receiver in overload
)
SI_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "m": 1e-3, "u": 1e-6, "n": 1e-9}
SURVEYED_ROWS = 2_000

_QUANTITY = re.compile(r"([-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eE][-+]?\d+)?) *(\D*)", re.ASCII)
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"})
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+") for mark, other in _OTHER_MARK.items()}


def _proof_of(mark: str) -> str:
    """Matches a number in which `mark` can only be the decimal mark."""
    other = _OTHER_MARK[mark]
    proofs = (
        rf"\d*[{mark}](\d{{1,2}}|\d{{4,}})",
        rf"(0|\d{{4,}}|\d+([{other}' ]\d{{3}})+)[{mark}]\d+",
        rf"\d+([{other}]\d{{3}}){{2,}}",
    )
    return rf"^\s*[-+\x{{2212}}]?({'|'.join(proofs)})([^\d.,]|$)"


def parse_quantity(text: str, decimal: str = ".") -> tuple[float, str]:
    """The number and whatever follows it. NaN for no measurement; ValueError for anything else."""
    text = text.translate(_TYPOGRAPHY).strip()
    if text.lower() in NO_MEASUREMENT:
        return math.nan, ""
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return float(text), ""
    if not (match := _QUANTITY.fullmatch(text)):
        raise ValueError(text)
    whole, _, fraction = match[1].strip().partition(decimal)
    if _GROUPED[decimal].fullmatch(whole):
        whole = re.sub(r"[.,' ]", "", whole)
    elif "." in whole:
        raise ValueError(text)
    return float(f"{whole}.{fraction}" if fraction else whole), match[2]


class NumberReader:
    """Reads the numeric columns of one table, which share a decimal mark."""

    def __init__(self, decimal: str | None = None, delimiter: str = "") -> None:
        self._decimal = decimal
        # Semicolons come from the spreadsheets that write 1.234 for a thousand and more.
        self._doubtful_marks = ",." if delimiter == ";" else ","

    def survey(self, columns: Iterable[pa.Array], rows: int | None = SURVEYED_ROWS) -> None:
        """Settle the decimal mark, if these columns prove it."""
        if self._decimal:
            return
        texts = [column[:rows] for column in columns if pa.types.is_string(column.type)]
        proofs = {
            mark: sum(pc.sum(pc.match_substring_regex(text, _proof_of(mark))).as_py() or 0 for text in texts)
            for mark in ".,"
        }
        if any(proofs.values()):
            self._decimal = max(proofs, key=proofs.__getitem__)

    def read(
        self,
        name: str,
        column: pa.Array,
        scale: float = 1.0,
        units: Mapping[str, float] | None = None,
        missing: Collection[str] = (),
    ) -> NDArray[np.float64]:
        """A bare number is multiplied by `scale`, and one that names one of `units` by that unit's factor."""
        if self._is_doubtful(column):
            self.survey([column], rows=None)
        if not self._is_doubtful(column) and (plain := self._read_plain(column)) is not None:
            return plain * scale
        encoded = column.dictionary_encode()
        spellings = [
            self._read_cell(name, text, scale, units or {}, missing) for text in encoded.dictionary.to_pylist()
        ]
        return np.array([*spellings, math.nan])[pc.fill_null(encoded.indices, len(spellings)).to_numpy()]

    def _is_doubtful(self, column: pa.Array) -> bool:
        if self._decimal or not pa.types.is_string(column.type):
            return False
        return any(pc.any(pc.match_substring(column, mark)).as_py() for mark in self._doubtful_marks)

    def _read_plain(self, column: pa.Array) -> NDArray[np.float64] | None:
        if self._decimal == "," and pa.types.is_string(column.type):
            if pc.any(pc.match_substring(column, ".")).as_py():
                return None
            column = pc.replace_substring(column, ",", ".")
        try:
            return np.asarray(column.cast(pa.float64()))
        except pa.ArrowNotImplementedError as error:
            raise InputError(f"a column of numbers holds {column.type}") from error
        except pa.ArrowInvalid:
            column = pc.utf8_trim_whitespace(column)
        absent = pc.is_in(pc.utf8_lower(column), pa.array(NO_MEASUREMENT))
        try:
            return np.asarray(pc.if_else(absent, None, column).cast(pa.float64()))
        except pa.ArrowInvalid:
            return None

    def _read_cell(
        self, name: str, text: str, scale: float, units: Mapping[str, float], missing: Collection[str]
    ) -> float:
        if text.strip() in missing:
            return math.nan
        try:
            number, suffix = parse_quantity(text, self._decimal or ".")
        except ValueError:
            mark = f" with the decimal mark {self._decimal!r}" if self._decimal and re.search("[.,]", text) else ""
            raise InputError(
                f"column {quoted(name)} holds {quoted(text)}, which is not a number{mark}. "
                "Correct it, or list it under `missing` in a column map"
            ) from None
        if self._decimal is None and not math.isnan(number) and any(mark in text for mark in self._doubtful_marks):
            raise InputError(
                f"column {quoted(name)} holds {quoted(text)}, whose mark may stand for decimals or for thousands. "
                "Give the decimal mark with --decimal ',' or --decimal '.'"
            )
        if suffix in SI_PREFIXES:
            return number * SI_PREFIXES[suffix] * scale
        if suffix.lower() in units:
            return number * units[suffix.lower()]
        raise InputError(f"column {quoted(name)} holds {quoted(text)}, whose unit {quoted(suffix)} does not fit it")

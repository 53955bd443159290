"""SigMF recordings and raw sample files, read in constant memory."""

import io
import json
import logging
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from xapp.errors import InputError
from xapp.spectrum.iq.datatype import Datatype
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.summary import block_samples
from xapp.spectrum.tuning import Tuning

log = logging.getLogger(__name__)

MAX_METADATA_BYTES = 64 << 20
MAX_CHANNELS = 64
_META, _DATA, _ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"


@dataclass(frozen=True, slots=True, kw_only=True)
class Stated:
    """What the user says about the samples. It overrides a recording's own metadata."""

    datatype: str | None = None
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    gain_db: float | None = None
    channel_hz: float | None = None


class _Segment(NamedTuple):
    tuning: Tuning
    first: int
    header_bytes: int
    source_index: int | None  # in the radio's own stream


def read_recording(path: Path, stated: Stated | None = None) -> Iterator[Chunk]:
    """`path` is either file of a SigMF pair, their common stem, a SigMF archive, or a raw file."""
    stated = stated or Stated()
    try:
        with ExitStack() as files:
            metadata, data = _open(path, files)
            yield from _chunks(metadata, data, stated, path)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise InputError(f"cannot read {getattr(error, 'filename', None) or path}: {_reason(error)}") from error


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).splitlines()[0]


def _open(path: Path, files: ExitStack) -> tuple[dict[str, Any], IO[bytes]]:
    if _ARCHIVE in path.suffixes[-2:]:
        archive = files.enter_context(tarfile.open(path))  # noqa: SIM115
        members = [[m for m in archive if m.isfile() and m.name.endswith(end)] for end in (_META, _DATA)]
        if [len(found) for found in members] != [1, 1]:
            raise InputError(f"{path} must hold exactly one recording: unpack it and name the {_META} file")
        text, data = (archive.extractfile(found[0]) for found in members)
        assert text and data
        return _parse(text, path), data
    meta_path = path.with_suffix(_META) if path.suffix in (_META, _DATA) else Path(f"{path}{_META}")
    if path.suffix != _META and not meta_path.exists():
        return {"global": {"core:datatype": path.suffix[1:]}}, files.enter_context(path.open("rb"))
    metadata = _parse(files.enter_context(meta_path.open("rb")), meta_path)
    dataset = metadata["global"].get("core:dataset")
    data_path = meta_path.parent / Path(str(dataset)).name if dataset else meta_path.with_suffix(_DATA)
    return metadata, files.enter_context(data_path.open("rb"))


def _parse(file: IO[bytes], path: Path) -> dict[str, Any]:
    text = file.read(MAX_METADATA_BYTES + 1)
    if len(text) > MAX_METADATA_BYTES:
        raise InputError(f"{path} has more than {MAX_METADATA_BYTES >> 20} MB of metadata")
    try:
        metadata = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not SigMF metadata, which is JSON: {error}") from error
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError(f"{path} is not SigMF metadata: it has no `global` object")
    return metadata


def _number(fields: dict[str, Any], key: str, path: Path) -> float | None:
    value = fields.get(key)
    if value is not None and (type(value) not in (int, float) or not 0 <= value < 2**63):
        raise InputError(f"{path}: {key} must be a number from 0 up, not {value!r:.40}")
    return value


def _segments(metadata: dict[str, Any], stated: Stated, path: Path) -> list[_Segment]:
    rate = (
        _number(metadata["global"], "core:sample_rate", path)
        if stated.sample_rate_hz is None
        else stated.sample_rate_hz
    )
    if rate is None:
        raise InputError(f"{path} does not state its sample rate: give it with --rate")
    captures = metadata.get("captures") or [{}]
    if not isinstance(captures, list) or not all(isinstance(capture, dict) for capture in captures):
        raise InputError(f"{path}: `captures` must be a list of objects")
    segments, center_hz = [], 0.0
    for capture in captures:
        first, header, index = (
            _number(capture, f"core:{key}", path) for key in ("sample_start", "header_bytes", "global_index")
        )
        center_hz = stated.center_hz or _number(capture, "core:frequency", path) or center_hz
        tuning = Tuning(float(rate), float(center_hz), stated.gain_db, stated.channel_hz)
        segments.append(_Segment(tuning, int(first or 0), int(header or 0), None if index is None else int(index)))
    return sorted(segments, key=lambda segment: segment.first)


def _chunks(metadata: dict[str, Any], data: IO[bytes], stated: Stated, path: Path) -> Iterator[Chunk]:
    name = stated.datatype or str(metadata["global"].get("core:datatype", ""))
    if not (datatype := Datatype.parse(name)):
        raise InputError(f"{path}: {name!r:.40} is not a datatype: give one such as cf32, ci16 or ci8 with --datatype")
    channels = int(_number(metadata["global"], "core:num_channels", path) or 1)
    if channels > MAX_CHANNELS:
        raise InputError(f"{path} has {channels} channels, and at most {MAX_CHANNELS} are supported")
    if channels > 1:
        log.warning("%s has %d channels: reading the first", path, channels)
    stride = datatype.sample_bytes * channels
    segments = _segments(metadata, stated, path)
    size = data.seek(0, io.SEEK_END) - int(_number(metadata["global"], "core:trailing_bytes", path) or 0)
    total, leftover = divmod(size - sum(segment.header_bytes for segment in segments), stride)
    # A file split from a longer recording numbers its samples as that recording does.
    offset = min(segments[0].first, int(_number(metadata["global"], "core:offset", path) or 0))
    if leftover:
        log.warning("%s ends in the middle of a sample, which is left out", path)
    headers, before = 0, None
    for segment, end in zip(segments, [later.first - offset for later in segments[1:]] + [total], strict=True):
        first, end, headers = segment.first - offset, min(end, total), headers + segment.header_bytes
        after_gap, before = before is not None and not _continues(before, segment), segment
        data.seek(min(headers + first * stride, max(size, 0)))
        length = block_samples(segment.tuning.sample_rate_hz)
        for position in range(first, end, length):
            samples = datatype.decode(data.read(min(length, end - position) * stride), str(path))
            yield Chunk(segment.tuning, position, samples if channels == 1 else samples[::channels].copy(), after_gap)
            after_gap = False


def _continues(before: _Segment, segment: _Segment) -> bool:
    """A new capture marks a break in the samples, unless its global index says otherwise."""
    if segment.source_index is None or segment.tuning != before.tuning:
        return False
    return (
        segment.source_index - segment.first
        == (before.first if before.source_index is None else before.source_index) - before.first
    )

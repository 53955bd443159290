"""Between our values and the messages of frames.proto. Whatever is decoded here has been checked."""

import hmac
import math
import struct
from typing import Any

import numpy as np
from google.protobuf.message import Message

from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum.decision import Decision
from xapp.spectrum.prefix import SPACING_RANGE_HZ
from xapp.spectrum.rhythm import BLOCKS_PER_WINDOW, VIEWS
from xapp.spectrum.spectrogram import BINS, ROWS
from xapp.spectrum.summary import Residual, Summary
from xapp.spectrum.tiles import BANDS, TINY
from xapp.spectrum.tuning import Tuning

LENGTH = struct.Struct(">I")
MAX_MESSAGE_BYTES = 512 << 10
_MAX_POWER = 1e26
_MAX_HALF = 6e4
_RHYTHM_LINES = range(64, 4096)
_MAX_DURATION_S = 10.0


def framed(message: Message) -> bytes:
    body = message.SerializeToString()
    return LENGTH.pack(len(body)) + body


def proof(token: str, challenge: bytes, name: str) -> bytes:
    return hmac.digest(token.encode(), challenge + name.encode(), "sha256")


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def encode_tuning(tuning: Tuning) -> pb.Tuning:
    return pb.Tuning(
        sample_rate_hz=tuning.sample_rate_hz,
        center_hz=tuning.center_hz,
        gain_db=tuning.gain_db,
        channel_hz=tuning.channel_hz,
    )


def decode_tuning(message: pb.Tuning) -> Tuning:
    return Tuning(
        message.sample_rate_hz, message.center_hz, optional(message, "gain_db"), optional(message, "channel_hz")
    )


def encode_spectrogram(density: np.ndarray, *, beside_summaries: bool = False) -> pb.Spectrogram:
    rows, bins = density.shape
    return pb.Spectrogram(rows=rows, bins=bins, density=_singles(density), beside_summaries=beside_summaries)


def decode_spectrogram(message: pb.Spectrogram, tuning: Tuning) -> np.ndarray:
    if (message.rows, message.bins) != (ROWS, BINS):
        raise InputError(f"the spectrogram is {message.rows} x {message.bins}, and must be {ROWS} x {BINS}")
    return _powers("density", message.density, (ROWS, BINS), highest=_MAX_POWER / tuning.sample_rate_hz)


def encode_summary(summary: Summary) -> pb.Summary:
    message = pb.Summary(
        duration_s=summary.end_s - summary.start_s,
        floor=_singles(summary.floor),
        lines=_singles(summary.lines),
        rhythm=_halves(summary.rhythm),
        level=_halves(summary.level),
        clipped_share=summary.clipped_share,
        dc_offset=summary.dc_offset,
    )
    if residual := summary.residual:
        message.spacing_hz = residual.spacing_hz
        message.residual, message.burst, message.pulse = map(_singles, (residual.mean, residual.burst, residual.pulse))
    return message


def decode_summary(message: pb.Summary, start_s: float) -> Summary:
    lines = len(message.rhythm) // (2 * VIEWS)
    if lines not in _RHYTHM_LINES:
        raise InputError(f"`rhythm` has {lines} lines, and must have {_RHYTHM_LINES.start} to {_RHYTHM_LINES.stop - 1}")
    if not 0 < message.duration_s <= _MAX_DURATION_S or not math.isfinite(message.clipped_share + message.dc_offset):
        raise InputError("the summary's duration, clipped share or DC offset is out of range")
    if message.spacing_hz and not SPACING_RANGE_HZ[0] <= message.spacing_hz <= SPACING_RANGE_HZ[1]:
        raise InputError(f"{message.spacing_hz:g} Hz is not a subcarrier spacing")
    residual = None
    if message.spacing_hz:
        residual = Residual(
            spacing_hz=message.spacing_hz,
            mean=_powers("residual", message.residual, (BLOCKS_PER_WINDOW, BANDS)) + TINY,
            burst=_powers("burst", message.burst, (BANDS,)) + TINY if message.burst else None,
            pulse=_powers("pulse", message.pulse, (BLOCKS_PER_WINDOW,)) + TINY,
        )
    return Summary(
        start_s=start_s,
        end_s=start_s + message.duration_s,
        floor=_powers("floor", message.floor, (BLOCKS_PER_WINDOW, BANDS)) + TINY,
        lines=_powers("lines", message.lines, (2, BINS)) + TINY,
        residual=residual,
        rhythm=_powers("rhythm", message.rhythm, (VIEWS, lines), "<f2"),
        level=_powers("level", message.level, (2 * (lines - 1),), "<f2"),
        clipped_share=message.clipped_share,
        dc_offset=message.dc_offset,
    )


def encode_verdict(state: str, decision: Decision | None, note: str = "") -> pb.Verdict:
    if decision is None:
        return pb.Verdict(state=state.upper(), note=note)
    low_hz, high_hz = decision.band_hz or (None, None)
    return pb.Verdict(
        state=state.upper(),
        note=note,
        score=decision.score,
        kind=decision.kind,
        low_hz=low_hz,
        high_hz=high_hz,
        duty_cycle=decision.duty_cycle,
        over_floor_db=decision.over_floor_db,
    )


def state_name(verdict: pb.Verdict) -> str:
    return pb.Verdict.State.Name(verdict.state).lower()


def _singles(values: np.ndarray | None) -> bytes:
    return b"" if values is None else values.astype("<f4", copy=False).tobytes()


def _halves(values: np.ndarray | None) -> bytes:
    return b"" if values is None else np.minimum(values, _MAX_HALF).astype("<f2").tobytes()


def _powers(
    field: str, raw: bytes, shape: tuple[int, ...], dtype: str = "<f4", highest: float = _MAX_POWER
) -> np.ndarray:
    number = np.dtype(dtype)
    if len(raw) != (expected := math.prod(shape) * number.itemsize):
        raise InputError(
            f"`{field}` has {len(raw)} bytes, and {' x '.join(map(str, shape))} {number.name} take {expected}"
        )
    values = np.frombuffer(raw, number).reshape(shape).astype(np.float32, copy=False)
    if not np.isfinite(values).all():
        raise InputError(f"`{field}` holds values that are not finite")
    if values.min() < 0 or values.max() > highest:
        raise InputError(f"`{field}` holds negative or absurd values: send linear power, not dB")
    return values

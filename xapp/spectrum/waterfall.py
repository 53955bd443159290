"""Spectrograms for people: pooled, in decibels, small enough to keep with an incident."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum.tiles import decibels
from xapp.spectrum.tuning import Tuning

FORMAT_VERSION = 1
COLUMNS = 256
_STEP_DB = 0.5
_MIN_SCALE_DB = 20.0
_COLOURS = np.array([(13, 8, 46), (84, 21, 110), (186, 54, 85), (249, 142, 9), (252, 255, 164)])  # lighter is stronger
_PALETTE = np.column_stack([np.interp(np.linspace(0, 4, 256), range(5), channel) for channel in _COLOURS.T])


@dataclass(frozen=True, slots=True, kw_only=True)
class Waterfall:
    watchdog: str
    time: float  # Unix seconds of its last row
    center_hz: float
    sample_rate_hz: float
    duration_s: float
    power_db: np.ndarray  # (rows, columns): oldest row first, lowest frequency left; white noise at full scale reads 0

    @classmethod
    def of(cls, density: np.ndarray, tuning: Tuning, watchdog: str, time: float) -> "Waterfall":
        return cls(
            watchdog=watchdog,
            time=time,
            center_hz=tuning.center_hz,
            sample_rate_hz=tuning.sample_rate_hz,
            duration_s=density.size / tuning.sample_rate_hz,
            power_db=decibels(density.reshape(len(density), COLUMNS, -1).mean(axis=2) * tuning.sample_rate_hz),
        )

    def scale_db(self) -> tuple[float, float]:
        low, high = np.quantile(self.power_db, [0.02, 0.999]).tolist()
        return low, max(high, low + _MIN_SCALE_DB)

    def png(self, scale_db: tuple[float, float] | None = None) -> bytes:
        """A pixel for each value, without axes."""
        shades = np.interp(self.power_db, scale_db or self.scale_db(), (0, 255)).astype(np.uint8)
        image = Image.fromarray(shades)
        image.putpalette(_PALETTE.astype(np.uint8).tobytes())
        content = io.BytesIO()
        image.save(content, "PNG")
        return content.getvalue()

    def to_message(self) -> pb.Picture:
        lowest_db = float(self.power_db.max()) - 255 * _STEP_DB
        return pb.Picture(
            format=FORMAT_VERSION,
            watchdog=self.watchdog,
            time=self.time,
            center_hz=self.center_hz,
            sample_rate_hz=self.sample_rate_hz,
            duration_s=self.duration_s,
            columns=self.power_db.shape[1],
            lowest_db=lowest_db,
            levels=np.rint((self.power_db - lowest_db) / _STEP_DB).clip(0, 255).astype(np.uint8).tobytes(),
        )

    @classmethod
    def from_message(cls, picture: pb.Picture) -> "Waterfall":
        if picture.format != FORMAT_VERSION:
            raise InputError(f"the spectrogram's format is {picture.format}, and this version reads {FORMAT_VERSION}")
        levels = np.frombuffer(picture.levels, np.uint8).reshape(-1, picture.columns)
        return cls(
            watchdog=picture.watchdog,
            time=picture.time,
            center_hz=picture.center_hz,
            sample_rate_hz=picture.sample_rate_hz,
            duration_s=picture.duration_s,
            power_db=levels * np.float32(_STEP_DB) + np.float32(picture.lowest_db),
        )

    def to_bytes(self) -> bytes:
        return self.to_message().SerializeToString()

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Waterfall":
        return cls.from_message(pb.Picture.FromString(blob))

"""What a site looks like when nobody jams it, and how that is learned and stored."""

import dataclasses
import io
import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xapp.errors import InputError
from xapp.spectrum.rhythm import VIEWS
from xapp.spectrum.spectrogram import BINS
from xapp.spectrum.summary import AirClock, Summary
from xapp.spectrum.tiles import BANDS, decibels
from xapp.spectrum.tuning import Tuning

FORMAT_VERSION = 1
FILE_NAME = "baseline.npz"
_KEPT_SUMMARIES = 512
_SILENCE = 1e-28
_HIGH = 0.99  # the quantile that stands for "the most that this site does"
_INTERQUARTILE_SIGMAS = 1.349


@dataclass(frozen=True, slots=True, kw_only=True)
class Baseline:
    tuning: Tuning
    air_time_s: float
    spacing_hz: float | None  # None: there was no prefix residual
    drift_db: float = 0.0  # how far the receiver's gain has wandered since
    common_spread_db: float  # of all bands together, from block to block
    pulse: float
    floor: np.ndarray  # (bands,)
    floor_spread_db: np.ndarray
    residual: np.ndarray
    residual_spread: np.ndarray
    burst: np.ndarray | None  # None: never 40 ms without a gap
    lines: np.ndarray  # (1024,): with the receiver's own spurs, widened since they wander
    rhythm: np.ndarray | None  # None: learned from plain spectrograms

    def difference(self, tuning: Tuning, rhythm_lines: int) -> str | None:
        """Why this baseline does not hold for such summaries."""
        if difference := tuning.difference(self.tuning):
            return difference
        if rhythm_lines != (0 if self.rhythm is None else self.rhythm.shape[1]):
            return f"the baseline was learned from {'plain spectrograms' if self.rhythm is None else 'IQ'}, unlike this"
        return None

    def save(self, folder: Path) -> None:
        values = dataclasses.asdict(self)
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        manifest = {"format": FORMAT_VERSION} | {name: values[name] for name in values if name not in arrays}
        content = io.BytesIO()
        np.savez(content, manifest=np.array(json.dumps(manifest)), **arrays)  # type: ignore[arg-type]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            unfinished = folder / f"{FILE_NAME}.part"
            unfinished.write_bytes(content.getvalue())
            unfinished.replace(folder / FILE_NAME)
        except OSError as error:
            raise InputError(f"cannot write a baseline to {folder}: {error.strerror}") from error

    @classmethod
    def load(cls, folder: Path) -> "Baseline":
        path = folder / FILE_NAME
        remedy = "make one with `jamwatch spectrum calibrate`"
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                values = json.loads(str(stored["manifest"]))
                values |= {name: stored[name] for name in stored.files if name != "manifest"}
            if (version := values.pop("format")) != FORMAT_VERSION:
                raise ValueError(f"its format is {version}, and this version reads {FORMAT_VERSION}")
            baseline = cls(**values | {"tuning": Tuning(**values["tuning"])})
            if baseline.floor.shape != (BANDS,) or baseline.lines.shape != (BINS,):
                raise ValueError("its arrays have the wrong shapes")
        except FileNotFoundError as error:
            raise InputError(f"{folder} holds no {FILE_NAME}: {remedy}") from error
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a usable baseline ({error}): {remedy}") from error
        return baseline


class Learner:
    """Keeps an even sample of the summaries that it is shown, so memory is bounded however long it learns."""

    def __init__(self, tuning: Tuning):
        self.tuning = tuning
        self.clock = AirClock()
        self._kept: list[Summary] = []
        self.summaries = 0
        self._stride = 1

    @property
    def is_from_spectrograms(self) -> bool:
        return self._kept[0].rhythm is None

    def suits(self, summary: Summary, tuning: Tuning) -> bool:
        """Whether the summary is like those that it has learned from."""
        return not tuning.difference(self.tuning) and all(
            kept.rhythm_lines == summary.rhythm_lines for kept in self._kept[:1]
        )

    def add(self, summary: Summary) -> None:
        self.clock.add(summary)
        if self.summaries % self._stride == 0:
            self._kept.append(summary)
        self.summaries += 1
        if len(self._kept) == _KEPT_SUMMARIES:
            self._kept, self._stride = self._kept[::2], self._stride * 2

    def baseline(self) -> Baseline:
        kept = self._kept
        floor = np.median([summary.floor.min(axis=0) for summary in kept], axis=0)
        if np.median(floor) < _SILENCE:
            raise InputError("the samples are all zero or hold no noise: there is no floor to learn")
        rise_db = decibels(np.concatenate([summary.floor for summary in kept]) / floor)
        spread_db = _spread(rise_db)
        residuals = [summary.residual for summary in kept if summary.residual]
        means = [residual.mean for residual in residuals] or [floor[None]]
        bursts = [residual.burst for residual in residuals if residual.burst is not None]
        rhythms = [summary.rhythm for summary in kept if summary.rhythm is not None]
        return Baseline(
            tuning=self.tuning,
            air_time_s=self.clock.air_time_s,
            spacing_hz=residuals[-1].spacing_hz if residuals else None,
            floor=floor,
            floor_spread_db=np.maximum(spread_db, np.median(spread_db)),
            common_spread_db=float(_spread(np.median(rise_db, axis=1))),
            residual=np.median([mean.min(axis=0) for mean in means], axis=0),
            residual_spread=_spread(np.concatenate(means)),
            burst=_widened(np.quantile(bursts, _HIGH, axis=0), 1) if bursts else None,
            pulse=float(np.quantile([residual.pulse.max() for residual in residuals] or [np.median(floor)], _HIGH)),
            lines=_widened(np.quantile([summary.lines[0] for summary in kept], _HIGH, axis=0), 2),
            # Halved, since the mean of a few windows scatters, and only real lines should count against a jammer.
            rhythm=np.maximum(1, _widened(np.mean(rhythms, axis=0), 1) / 2).reshape(VIEWS, -1) if rhythms else None,
        )


def _spread(values: np.ndarray) -> np.ndarray:
    """A standard deviation along the first axis that ignores the odd block full of traffic."""
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    return ((high - low) / _INTERQUARTILE_SIGMAS).astype(np.float32)


def _widened(values: np.ndarray, reach: int) -> np.ndarray:
    return np.max([np.roll(values, shift, axis=-1) for shift in range(-reach, reach + 1)], axis=0).astype(np.float32)

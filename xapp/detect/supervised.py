"""What the forest and the LSTM share: which features they read, when they abstain, and their manifest."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator

from xapp.detect.detector import FEATURE_NAMES
from xapp.errors import InputError

FEATURE_LIMIT = 1e6  # beyond any real deviation; keeps an infinity out of the arithmetic


class Manifest(BaseModel):
    """Features are stored by name, so a model outlives a change in their order."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    features: tuple[str, ...] = Field(min_length=1)
    needs_one_of: tuple[str, ...] = Field(min_length=1)  # KPIs

    @field_validator("features")
    @classmethod
    def _known(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := set(features) - set(FEATURE_NAMES):
            raise ValueError(f"this version of jamwatch does not compute {', '.join(sorted(unknown))}")
        return features

    @cached_property
    def columns(self) -> NDArray[np.intp]:
        return np.array([FEATURE_NAMES.index(name) for name in self.features], np.intp)

    @cached_property
    def needed_columns(self) -> NDArray[np.intp]:
        """A report with none of these gets no score."""
        needed = [kpi_of(name) in self.needs_one_of for name in self.features]
        return self.columns[needed]

    def abstains(self, kpis: Set[str]) -> str | None:
        return f"needs one of {', '.join(self.needs_one_of)}" if kpis.isdisjoint(self.needs_one_of) else None


def kpi_of(feature: str) -> str:
    return feature.partition(".")[0]


@contextmanager
def refusing_damage(detector: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"the {detector} model lacks {error}; train it again") from error
    except Exception as error:  # NumPy, zipfile and ONNX Runtime share no narrower base
        raise InputError(f"the {detector} model cannot be used; train it again: {error}") from error

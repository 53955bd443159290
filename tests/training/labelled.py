"""Small labelled data sets and the detectors fitted on them, built once per process."""

from functools import cache

import numpy as np

from xapp.detect.detector import FEATURE_NAMES, Features
from xapp.detect.model import Model
from xapp.training.runs import with_window
from xapp.training.simulated import corpus


@cache
def examples(window=3):
    return corpus(39, with_window(Model(), window, pairs_rats=False))


def with_gaps(windows, share=0.3):
    return np.where(np.random.default_rng(0).random(windows.shape) < share, np.float32(np.nan), windows)


def features_of(windows):
    windows = np.ascontiguousarray(windows, np.float32)
    return Features(np.ascontiguousarray(windows[:, -1]), windows, np.zeros(len(windows), np.int32))


def columns_of(*kpis):
    return [column for column, name in enumerate(FEATURE_NAMES) if name.partition(".")[0] in kpis]

"""Altered copies of examples, so that a detector does not depend on the quirks of one campaign."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from xapp.detect.detector import FEATURE_NAMES
from xapp.kpi import KPIS
from xapp.training.examples import KPI_OF_FEATURE, RADIO_QUALITY, Examples

QUALITY_SHIFT, OTHER_SHIFT = 0.4, 2.0  # in usual spreads; traffic and signal levels differ more from day to day
SIGNAL_LOSS_SHIFT_DB = 2.0
HIDDEN_KPI_SHARE = 0.25
HIDDEN_LINK_SHARE = 0.15
MOST_NOISIER, MOST_STRONGER = 1.6, 3.3  # factors on the deviations of clean and of jammed reports
LINKS = ("downlink", "uplink")


def with_baselines_shifted(examples: Examples, rng: Generator) -> Examples:
    """As if each baseline had been learned on another day."""
    shifts = np.zeros((len(examples), len(FEATURE_NAMES)), np.float32)
    for kpi in KPIS:
        spread = QUALITY_SHIFT if kpi.name in RADIO_QUALITY else OTHER_SHIFT
        shifts[:, kpi.name == KPI_OF_FEATURE] = rng.normal(0, spread, (len(examples), 1))
    shifts[:, FEATURE_NAMES.index("signal_loss_db")] = rng.normal(0, SIGNAL_LOSS_SHIFT_DB, len(examples))
    return replace(examples, windows=examples.windows + shifts[:, None])


def with_deviations_grown(examples: Examples, rng: Generator) -> Examples:
    """As if the day were noisier and the jammer stronger than in the campaign."""
    factors = np.where(examples.jammed, MOST_STRONGER, MOST_NOISIER) ** rng.random(len(examples))
    quality = np.isin(KPI_OF_FEATURE, RADIO_QUALITY) | np.array([name.startswith(LINKS) for name in FEATURE_NAMES])
    return replace(examples, windows=examples.windows * np.where(quality, factors[:, None, None], 1).astype(np.float32))


def with_kpis_hidden(examples: Examples, rng: Generator) -> Examples:
    """Each example lacks some KPIs, or a whole link, as another stack's report would."""
    hidden = np.zeros((len(examples), len(FEATURE_NAMES)), bool)
    lost_link = rng.choice([*LINKS, ""], len(examples), p=[HIDDEN_LINK_SHARE] * 2 + [1 - 2 * HIDDEN_LINK_SHARE])
    for kpi in KPIS:
        lost = (rng.random(len(examples)) < HIDDEN_KPI_SHARE) | (lost_link == kpi.link)
        hidden[:, kpi.name == KPI_OF_FEATURE] = lost[:, None]
    for link in LINKS:
        hidden[:, np.char.startswith(KPI_OF_FEATURE, link)] = (lost_link == link)[:, None]
    return replace(examples, windows=np.where(hidden[:, None], np.float32(np.nan), examples.windows))

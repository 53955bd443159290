"""Channels: each KPI on a common scale, plus four quantities derived from pairs of KPIs.

On that scale higher is better and one unit is worth about 1 dB of SINR, so that a loss of quality can be set
against a loss of signal. Reports are first pooled over a second, which makes every report period look alike.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xapp.detect.compiled import kernel
from xapp.kpi import KPI_NAMES

LINEAR, DECIBEL, ROOT = range(3)
DOWNLINK, UPLINK, LOAD, CONTEXT = range(4)  # what a channel is evidence of
LINKS = (DOWNLINK, UPLINK)
POOL_S = 1.0
FEWEST_BLOCKS = 8  # under this, the MCS shows the size of the packets and not the channel
BITS_PER_BLOCK = 4000  # to guess the number of blocks where only the bitrate is known
LEAST_PRB_USE = 0.008
DEMAND_PRB_USE = 0.04
ERROR_NOISE = 8.0  # of one block; above the binomial 5, because errors come in bursts
MCS_NOISE = 35.0  # of one block
PRB_USE_NOISE = 0.06  # padding, and use reported in whole percent
HALF_PERCENT = 0.005


@dataclass(frozen=True)
class Channel:
    shape: int
    scale: float
    role: int
    floor: float  # the least spread ever assumed, so that a constant KPI does not explode
    prior: float  # the spread assumed before any is measured
    fade: float = 0.0  # how much of it one dB of lost signal accounts for


_TRAFFIC = Channel(DECIBEL, 10, CONTEXT, 1.0, 10)
_ERRORS = {link: Channel(ROOT, -10, link, 0.4, 0.6, 0.6) for link in LINKS}
_MCS = {link: Channel(LINEAR, 1, link, 0.5, 1.3, 1.2) for link in LINKS}
_SIGNAL = Channel(LINEAR, 1, CONTEXT, 1.0, 4)
_PRB_USE = Channel(LINEAR, -10, CONTEXT, 0.5, 3)
_DELAY = Channel(DECIBEL, -10, LOAD, 1.5, 4)
CHANNELS = {
    "dl_bitrate": _TRAFFIC,
    "ul_bitrate": _TRAFFIC,
    "dl_packet_rate": _TRAFFIC,
    "ul_packet_rate": _TRAFFIC,
    "dl_retx_rate": _ERRORS[DOWNLINK],
    "ul_retx_rate": _ERRORS[UPLINK],
    "cqi": Channel(LINEAR, 2, DOWNLINK, 1.0, 6, 1),
    "dl_mcs": _MCS[DOWNLINK],
    "ul_mcs": _MCS[UPLINK],
    "pusch_snr": Channel(LINEAR, 1, UPLINK, 1.2, 3, 1),
    "power_headroom": _SIGNAL,
    "ul_path_loss": Channel(LINEAR, -1, CONTEXT, 1.0, 4),
    "epre": _SIGNAL,
    "decoder_iterations": Channel(DECIBEL, -10, UPLINK, 0.8, 1.5, 1),
    "pusch_rsrp": _SIGNAL,
    "dl_rsrp": _SIGNAL,
    "dl_sinr": Channel(LINEAR, 1, DOWNLINK, 3.5, 9, 1),
    "dl_prb_use": _PRB_USE,
    "ul_prb_use": _PRB_USE,
    "dl_rlc_delay": _DELAY,
    "ul_rlc_delay": _DELAY,
    "dl_rlc_drop_rate": Channel(ROOT, -10, LOAD, 0.5, 1.0),
    "dl_pdcp_bitrate": _TRAFFIC,
    "ul_pdcp_bitrate": _TRAFFIC,
    # Bits per resource block stand in for a missing MCS.
    "dl_efficiency": Channel(DECIBEL, 25, DOWNLINK, 1.8, 2, 2),
    "ul_efficiency": Channel(DECIBEL, 25, UPLINK, 1.8, 2, 2),
    # SNR less received power. It falls under a jammer even while power control holds the SNR. It also falls when
    # a stronger signal meets a saturated SNR, hence the negative `fade`.
    "ul_quietness": Channel(LINEAR, 1, UPLINK, 1.2, 3, -1),
    # Headroom plus received power: the path gain, whatever power control does.
    "path_gain": _SIGNAL,
}
CHANNEL_NAMES = tuple(CHANNELS)
COUNT = len(CHANNELS)
KPI_COUNT = len(KPI_NAMES)
assert CHANNEL_NAMES[:KPI_COUNT] == KPI_NAMES

SHAPE, SCALE, ROLE, FLOOR, PRIOR, FADE = (
    np.array([getattr(channel, field) for channel in CHANNELS.values()])
    for field in ("shape", "scale", "role", "floor", "prior", "fade")
)


def _per_link(name: str) -> NDArray[np.int64]:
    return np.array([CHANNEL_NAMES.index(f"{link}_{name}") for link in ("dl", "ul")])


BITRATE, PDCP_BITRATE, BLOCKS, ERRORS, MCS, PRB_USE, EFFICIENCY = map(
    _per_link, ("bitrate", "pdcp_bitrate", "packet_rate", "retx_rate", "mcs", "prb_use", "efficiency")
)
CQI, SNR, HEADROOM, EPRE, PUSCH_RSRP, QUIETNESS, PATH_GAIN = map(
    CHANNEL_NAMES.index,
    ("cqi", "pusch_snr", "power_headroom", "epre", "pusch_rsrp", "ul_quietness", "path_gain"),
)
SIGNALS = np.array([CHANNEL_NAMES.index(n) for n in ("dl_rsrp", "ul_path_loss", "path_gain", "epre", "pusch_rsrp")])
"""Measures of signal strength, most trusted first."""


def in_kpi_units(levels: NDArray[np.floating]) -> NDArray[np.float64]:
    """Undo the common scale for the first KPI_COUNT channels."""
    unscaled = levels[..., :KPI_COUNT] / SCALE[:KPI_COUNT]
    shape, positive = SHAPE[:KPI_COUNT], np.maximum(unscaled, 0)
    return np.where(shape == LINEAR, unscaled, np.where(shape == ROOT, positive**2, 10 ** np.minimum(positive, 12) - 1))


@kernel
def _scaled(channel: int, value: float) -> float:
    if SHAPE[channel] == DECIBEL:
        value = math.log10(1 + max(value, 0.0))
    elif SHAPE[channel] == ROOT:
        value = math.sqrt(max(value, 0.0))
    return SCALE[channel] * value


@kernel
def either(first: float, second: float) -> float:
    return second if math.isnan(first) else first


@kernel
def _blocks(report: np.ndarray, link: int, period_s: float) -> float:
    """Transport blocks behind this report's MCS and error rate."""
    rate = either(report[BLOCKS[link]], report[BITRATE[link]] / BITS_PER_BLOCK)
    return either(rate, 200.0) * period_s


@kernel
def measure(ue: np.record, report: np.ndarray, elapsed_s: float) -> None:
    """Set `ue.level` and `ue.noise` (its sampling error) from a report. A channel that says nothing now is NaN."""
    keep = max(0.0, 1 - elapsed_s / POOL_S)
    for channel in range(COUNT):
        ue.last_level[channel] = ue.level[channel]
    for channel in range(KPI_COUNT):
        weight = 1.0
        for link in LINKS:
            if channel == MCS[link] or channel == ERRORS[link]:
                weight = _blocks(report, link, ue.period)
        ue.pooled_weight[channel] *= keep
        ue.level[channel], ue.noise[channel] = np.nan, 0.0
        if not math.isnan(report[channel]) and weight > 0:
            ue.pooled_weight[channel] += weight
            ue.pooled[channel] += (report[channel] - ue.pooled[channel]) * weight / ue.pooled_weight[channel]
            ue.level[channel] = _scaled(channel, float(ue.pooled[channel]))
    for link in LINKS:
        _measure_link(ue, report, link)
    received = either(float(ue.level[EPRE]), float(ue.level[PUSCH_RSRP]))
    ue.level[QUIETNESS] = ue.level[SNR] - received
    ue.level[PATH_GAIN] = ue.level[HEADROOM] + received


@kernel
def _measure_link(ue: np.record, report: np.ndarray, link: int) -> None:
    errors, mcs, efficiency = ERRORS[link], MCS[link], EFFICIENCY[link]
    ue.noise[errors] = ERROR_NOISE / math.sqrt(max(ue.pooled_weight[errors], 1.0))
    ue.noise[mcs] = MCS_NOISE / max(ue.pooled_weight[mcs], 1.0)
    if ue.pooled_weight[mcs] < FEWEST_BLOCKS:
        ue.level[mcs] = np.nan
    carrier = PDCP_BITRATE[link] if math.isnan(report[BITRATE[link]]) else BITRATE[link]
    use = ue.pooled[PRB_USE[link]]
    ue.level[efficiency] = np.nan
    if math.isnan(report[mcs]) and use >= LEAST_PRB_USE and not math.isnan(report[carrier] + report[PRB_USE[link]]):
        ue.level[efficiency] = _scaled(efficiency, ue.pooled[carrier] / (use + HALF_PERCENT))
        ue.noise[efficiency] = PRB_USE_NOISE / (use + HALF_PERCENT)


@kernel
def is_telling(ue: np.record, channel: int) -> bool:
    """Bits per resource block are learned from any traffic, but their collapse means something only under demand."""
    link = ROLE[channel]
    return link > UPLINK or channel != EFFICIENCY[link] or ue.pooled[PRB_USE[link]] >= DEMAND_PRB_USE

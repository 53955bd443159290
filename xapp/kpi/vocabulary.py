"""The KPIs that jamwatch understands, in the order of the columns of every value array."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Kpi:
    name: str
    label: str
    unit: str
    low: float
    high: float
    layer: Literal["PHY", "MAC", "RLC", "PDCP"]
    link: Literal["downlink", "uplink"]
    worse: Literal["lower", "higher"]


KPIS = (
    Kpi("dl_bitrate", "Downlink bitrate", "bit/s", 0, 1e11, "MAC", "downlink", "lower"),
    Kpi("ul_bitrate", "Uplink bitrate", "bit/s", 0, 1e11, "MAC", "uplink", "lower"),
    Kpi("dl_packet_rate", "Downlink transport blocks", "1/s", 0, 1e6, "MAC", "downlink", "lower"),
    Kpi("ul_packet_rate", "Uplink transport blocks", "1/s", 0, 1e6, "MAC", "uplink", "lower"),
    Kpi("dl_retx_rate", "Downlink block errors", "share", 0, 1, "MAC", "downlink", "higher"),
    Kpi("ul_retx_rate", "Uplink block errors", "share", 0, 1, "MAC", "uplink", "higher"),
    Kpi("cqi", "CQI", "index", 0, 15, "PHY", "downlink", "lower"),
    Kpi("dl_mcs", "Downlink MCS", "index", 0, 31, "MAC", "downlink", "lower"),
    Kpi("ul_mcs", "Uplink MCS", "index", 0, 31, "MAC", "uplink", "lower"),
    Kpi("pusch_snr", "PUSCH SNR", "dB", -64, 100, "PHY", "uplink", "lower"),
    Kpi("power_headroom", "Power headroom", "dB", -32, 64, "MAC", "uplink", "lower"),
    Kpi("ul_path_loss", "Uplink path loss", "dB", 0, 200, "PHY", "uplink", "higher"),
    Kpi("epre", "Uplink energy per resource element", "dBm", -180, 30, "PHY", "uplink", "lower"),
    Kpi("decoder_iterations", "Decoder iterations", "iterations", 0, 64, "PHY", "uplink", "higher"),
    Kpi("pusch_rsrp", "PUSCH received power", "dB", -180, 100, "PHY", "uplink", "lower"),
    Kpi("dl_rsrp", "Downlink RSRP", "dBm", -200, 0, "PHY", "downlink", "lower"),
    Kpi("dl_sinr", "Downlink SINR", "dB", -64, 100, "PHY", "downlink", "lower"),
    Kpi("dl_prb_use", "Downlink resource blocks used", "share", 0, 1, "MAC", "downlink", "higher"),
    Kpi("ul_prb_use", "Uplink resource blocks used", "share", 0, 1, "MAC", "uplink", "higher"),
    Kpi("dl_rlc_delay", "Downlink RLC delay", "ms", 0, 6e5, "RLC", "downlink", "higher"),
    Kpi("ul_rlc_delay", "Uplink RLC delay", "ms", 0, 6e5, "RLC", "uplink", "higher"),
    Kpi("dl_rlc_drop_rate", "Downlink RLC drops", "share", 0, 1, "RLC", "downlink", "higher"),
    Kpi("dl_pdcp_bitrate", "Downlink PDCP bitrate", "bit/s", 0, 1e11, "PDCP", "downlink", "lower"),
    Kpi("ul_pdcp_bitrate", "Uplink PDCP bitrate", "bit/s", 0, 1e11, "PDCP", "uplink", "lower"),
)
KPI_NAMES = tuple(kpi.name for kpi in KPIS)
COLUMN = {name: column for column, name in enumerate(KPI_NAMES)}

_LOW = np.array([kpi.low for kpi in KPIS])
_HIGH = np.array([kpi.high for kpi in KPIS])


def drop_impossible(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Replace values outside their KPI's range with NaN, in place, and count them per KPI."""
    impossible = (values < _LOW) | (values > _HIGH)
    values[impossible] = np.nan
    return np.asarray(impossible.sum(axis=0))

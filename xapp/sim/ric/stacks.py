"""What each kind of simulated E2 node offers, and how it measures a simulated cell.

The units here are written from the stacks' side and share nothing with the profiles that read them back.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from xapp.e2.columns import Column
from xapp.e2.function import KpmFunction
from xapp.kpi import KPI_NAMES, Reports
from xapp.sources.kpm_profile import vendor_name

Values = NDArray[np.float64]
Bins = Mapping[str, Values]  # axis: its index in each column of one measurement
Meter = Callable[[Reports, float, Bins], Values]  # from UEs and a period in seconds to UEs x columns

SAMPLES_PER_UE = 100
CELL_PRBS = 106
VERSION_2_OID = "1.3.6.1.4.1.53148.1.2.2.2"
VERSION_3_OID = "1.3.6.1.4.1.53148.1.3.2.2"


@dataclass(frozen=True)
class Stack:
    profile: str  # the one that should recognise it
    oid: str
    per_ue: Mapping[str, Meter]
    per_cell: Mapping[str, Meter]

    @property
    def function(self) -> KpmFunction:
        styles = {1: tuple(self.per_cell), 4: tuple(self.per_ue)}
        return KpmFunction(self.oid, {style: names for style, names in styles.items() if names})


def measure(meters: Mapping[str, Meter], columns: tuple[Column, ...], ues: Reports, period_ms: int) -> Values:
    return np.hstack([meters[name](ues, period_ms / 1000, bins) for name, bins in _measurements(columns)])


@lru_cache(maxsize=64)
def _measurements(columns: tuple[Column, ...]) -> list[tuple[str, Bins]]:
    groups = [(name, [dict(column.label) for column in group]) for name, group in groupby(columns, lambda c: c.name)]
    return [
        (name, {axis: np.array([label[axis] for label in labels]) for axis in labels[0]}) for name, labels in groups
    ]


def _kpi(ues: Reports, kpi: str) -> Values:
    return ues.column(kpi)[:, None]


def _scaled(kpi: str, factor: float = 1, *, whole: bool = False, per_period: bool = False) -> Meter:
    def meter(ues: Reports, period_s: float, bins: Bins) -> Values:
        values = _kpi(ues, kpi) * factor * (period_s if per_period else 1)
        return np.floor(values) if whole else values

    return meter


def _zero_if_missing(meter: Meter) -> Meter:
    return lambda *arguments: np.nan_to_num(meter(*arguments))


def _blocks(link: str, *, failed: bool) -> Meter:
    def meter(ues: Reports, period_s: float, bins: Bins) -> Values:
        sent = np.round(_kpi(ues, f"{link}_packet_rate") * period_s)
        return np.round(sent * _kpi(ues, f"{link}_retx_rate")) if failed else sent

    return meter


def _distribution(kpi: str, axis: str, first_bin_at: float = 0, used: Mapping[str, int] | None = None) -> Meter:
    """Samples fall in the two bins around the KPI. `used` names the rank and table that they fall under."""

    def meter(ues: Reports, period_s: float, bins: Bins) -> Values:
        if not bins.keys() >= {axis, *(used or ())}:
            return np.full((len(ues), len(next(iter(bins.values()), [0]))), np.nan)
        share = np.clip(1 - np.abs(_kpi(ues, kpi) - first_bin_at - bins[axis]), 0, 1)
        in_use = np.all([bins[name] == index for name, index in (used or {}).items()], axis=0)
        return np.round(np.nan_to_num(share) * SAMPLES_PER_UE * in_use)

    return meter


def _total(meter: Meter, weighted_by: str | None = None) -> Meter:
    def total(ues: Reports, period_s: float, bins: Bins) -> Values:
        values = meter(ues, period_s, bins)
        if weighted_by:
            values = np.round(values * np.nan_to_num(_kpi(ues, weighted_by)) * 100)
        is_unknown = np.isnan(values).all(axis=0) & (len(ues) > 0)
        return np.where(is_unknown, np.nan, np.nansum(values, axis=0))[None]

    return total


def _first_ue_only(kpi: str) -> Meter:
    return lambda ues, *_: np.where(np.arange(len(ues))[:, None] == 0, np.round(_kpi(ues, kpi)), 1835.0)


def _connected(ues: Reports, *_: object) -> Values:
    return np.array([[float(len(ues))]])


_TRAFFIC = {
    "DRB.UEThpDl": _zero_if_missing(_scaled("dl_bitrate", 1e-3)),
    "DRB.UEThpUl": _zero_if_missing(_scaled("ul_bitrate", 1e-3)),
    "RRU.PrbTotDl": _scaled("dl_prb_use", 100, whole=True),
    "RRU.PrbTotUl": _scaled("ul_prb_use", 100, whole=True),
}
_CELL_TRAFFIC = {name: _total(meter) for name, meter in _TRAFFIC.items()}
_RLC_DELAY = {"DRB.RlcSduDelayDl": _scaled("dl_rlc_delay", 10), "DRB.RlcDelayUl": _scaled("ul_rlc_delay", 10)}
_PDCP = {
    "DRB.PdcpSduVolumeDL": _scaled("dl_pdcp_bitrate", 1e-6, whole=True, per_period=True),
    "DRB.PdcpSduVolumeUL": _scaled("ul_pdcp_bitrate", 1e-6, whole=True, per_period=True),
}
_STANDARD = {
    **_TRAFFIC,
    **_RLC_DELAY,
    **_PDCP,
    "DRB.RlcPacketDropRateDl": _scaled("dl_rlc_drop_rate", 1e6, whole=True),
    "TB.TotNbrDl": _blocks("dl", failed=False),
    "TB.TotNbrUl": _blocks("ul", failed=False),
    "TB.ErrTotNbrDl": _blocks("dl", failed=True),
    "TB.ErrTotNbrUl": _blocks("ul", failed=True),
    "CARR.WBCQIDist": _distribution("cqi", "distBinX"),
    "CARR.PDSCHMCSDist": _distribution("dl_mcs", "distBinZ"),
    "CARR.PUSCHMCSDist": _distribution("ul_mcs", "distBinZ"),
    "L1M.PHR1": _distribution("power_headroom", "distBinX", first_bin_at=-32.5),
}
_SRSRAN = {
    **_TRAFFIC,
    **_RLC_DELAY,
    "DRB.RlcPacketDropRateDl": _zero_if_missing(_scaled("dl_rlc_drop_rate", 100, whole=True)),
    "DRB.RlcSduTransmittedVolumeDL": _scaled("dl_bitrate", 1e-3, whole=True, per_period=True),
    "DRB.RlcSduTransmittedVolumeUL": _scaled("ul_bitrate", 1e-3, whole=True, per_period=True),
    "RRU.PrbUsedDl": _scaled("dl_prb_use", CELL_PRBS, whole=True),
    "RRU.PrbUsedUl": _scaled("ul_prb_use", CELL_PRBS, whole=True),
    "CQI": _first_ue_only("cqi"),
    "RSRP": _first_ue_only("pusch_snr"),
    "RSRQ": _first_ue_only("pusch_snr"),
}
_OAI = {**_TRAFFIC, **_PDCP, "DRB.RlcSduDelayDl": _zero_if_missing(_scaled("dl_rlc_delay", 1000))}
_OAI_CELL = {
    "CARR.PDSCHMCSDist": _total(_distribution("dl_mcs", "distBinZ", used={"distBinX": 1, "distBinY": 2}), "dl_prb_use"),
    "CARR.PUSCHMCSDist": _total(_distribution("ul_mcs", "distBinZ", used={"distBinX": 1, "distBinY": 0}), "ul_prb_use"),
    "RRC.ConnMean": _connected,
}

STACKS = {
    # Every KPI, under our vendor-specific names.
    "full": Stack("standard", VERSION_3_OID, {vendor_name(kpi): _scaled(kpi) for kpi in KPI_NAMES}, _CELL_TRAFFIC),
    # All that TS 28.552 names: counts of transport blocks, and distributions.
    "standard": Stack("standard", VERSION_3_OID, _STANDARD, _CELL_TRAFFIC),
    "srsran": Stack("srsran", VERSION_2_OID, _SRSRAN, {**_CELL_TRAFFIC, "RACH.PreambleDedCell": _connected}),
    "oai": Stack("oai", VERSION_2_OID, _OAI, _OAI_CELL),
    # OAI before it had style 1: nothing at all comes from an empty cell.
    "oai-2025": Stack("oai", VERSION_2_OID, _OAI, {}),
}

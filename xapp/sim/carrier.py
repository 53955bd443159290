"""The fixed properties of a 20 MHz LTE or NR carrier."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

THERMAL_NOISE_DBM_HZ = -174.0
SHANNON_GAP_DB = 2.0  # what a real code needs above the bound, at 10% block errors

# Bits per resource element: TS 38.214 tables 5.1.3.1-1 and -2 (MCS), 5.2.2.1-2 and -3 (CQI 1 to 15).
# fmt: off
_MCS_64QAM = (0.23, 0.31, 0.38, 0.49, 0.60, 0.74, 0.88, 1.03, 1.18, 1.33, 1.33, 1.48, 1.70, 1.91, 2.16, 2.41, 2.57,
              2.57, 2.73, 3.03, 3.32, 3.61, 3.90, 4.21, 4.52, 4.82, 5.12, 5.33, 5.55)
_MCS_256QAM = (0.23, 0.38, 0.60, 0.88, 1.18, 1.48, 1.70, 1.91, 2.16, 2.41, 2.57, 2.73, 3.03, 3.32, 3.61, 3.90, 4.21,
               4.52, 4.82, 5.12, 5.33, 5.55, 5.89, 6.23, 6.57, 6.91, 7.16, 7.41)
_CQI_64QAM = (0.15, 0.23, 0.38, 0.60, 0.88, 1.18, 1.48, 1.91, 2.41, 2.73, 3.32, 3.90, 4.52, 5.12, 5.55)
_CQI_256QAM = (0.15, 0.38, 0.88, 1.48, 1.91, 2.41, 2.73, 3.32, 3.90, 4.52, 5.12, 5.55, 6.23, 6.91, 7.41)
# fmt: on


class Carrier(NamedTuple):
    loss_at_1m_db: float
    reference_power_dbm: float  # of one downlink resource element
    thermal_noise_dbm: float  # in one resource element
    resource_blocks: float
    dl_slots_per_s: float
    ul_slots_per_s: float
    mcs_bits: NDArray[np.float64]
    mcs_sinr_db: NDArray[np.float64]
    cqi_sinr_db: NDArray[np.float64]


def _required_sinr_db(bits: tuple[float, ...]) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(np.exp2(bits) - 1) + SHANNON_GAP_DB)


def _free_space_loss_db(frequency_ghz: float) -> float:
    return float(32.4 + 20 * np.log10(frequency_ghz))


def _noise_dbm(subcarrier_hz: float) -> float:
    return float(THERMAL_NOISE_DBM_HZ + 10 * np.log10(subcarrier_hz))


LTE_FDD = Carrier(
    loss_at_1m_db=_free_space_loss_db(2.14),
    reference_power_dbm=1.0,
    thermal_noise_dbm=_noise_dbm(15e3),
    resource_blocks=100.0,
    dl_slots_per_s=1000.0,
    ul_slots_per_s=1000.0,
    mcs_bits=np.array(_MCS_64QAM),
    mcs_sinr_db=_required_sinr_db(_MCS_64QAM),
    cqi_sinr_db=_required_sinr_db(_CQI_64QAM),
)
NR_TDD = Carrier(
    loss_at_1m_db=_free_space_loss_db(3.49),
    reference_power_dbm=10.0,
    thermal_noise_dbm=_noise_dbm(30e3),
    resource_blocks=51.0,
    dl_slots_per_s=1400.0,
    ul_slots_per_s=600.0,
    mcs_bits=np.array(_MCS_256QAM),
    mcs_sinr_db=_required_sinr_db(_MCS_256QAM),
    cqi_sinr_db=_required_sinr_db(_CQI_256QAM),
)

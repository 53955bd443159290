"""Symptoms of typical situations, and a way to edit the shipped network file."""

from dataclasses import replace

from xapp.explain.network import Network
from xapp.explain.symptoms import KpiChange, Symptoms
from xapp.kpi import SpectrumVerdict

HEARD = SpectrumVerdict(0.0, "roof", True, 9.0, "partial_band", over_floor_db=12.0)
NOT_HEARD = SpectrumVerdict(0.0, "roof", False, 0.0)
BASELINES = {
    "cqi": 14,
    "dl_mcs": 26,
    "dl_retx_rate": 0.05,
    "dl_bitrate": 50e6,
    "dl_packet_rate": 1000,
    "pusch_snr": 25,
    "ul_mcs": 24,
    "ul_retx_rate": 0.05,
    "dl_rsrp": -80,
    "dl_prb_use": 0.4,
    "dl_rlc_delay": 5,
}
HEALTHY = Symptoms(
    {kpi: KpiChange(value, value, 0, 1) for kpi, value in BASELINES.items()},
    ues_active=8,
    downlink_interference=0,
    uplink_interference=0,
    signal_loss_db=0,
)


def story(moved, **fields):
    """A healthy cell in which some KPIs moved to (value, deviation[, jitter])."""
    changes = {kpi: KpiChange(BASELINES[kpi], *(*change, 1)[:3]) for kpi, change in moved.items()}
    return replace(HEALTHY, changes=HEALTHY.changes | changes, **fields)


STORIES = {
    "healthy": HEALTHY,
    "uplink_jamming": story(
        {"pusch_snr": (8, 9), "ul_mcs": (9, 7), "ul_retx_rate": (0.3, 4)}, ues_hit=8, uplink_interference=3
    ),
    "downlink_jamming": story(
        {"cqi": (8, 6), "dl_mcs": (12, 7), "dl_retx_rate": (0.1, 1)}, ues_hit=7, downlink_interference=3
    ),
    "downlink_data_jamming": story(
        {"dl_mcs": (12, 7), "dl_retx_rate": (0.3, 5), "dl_bitrate": (15e6, 4)}, ues_hit=7, downlink_interference=3
    ),
    "downlink_control_jamming": story(
        {"cqi": (11, 3, 4), "dl_mcs": (18, 3, 4), "dl_bitrate": (15e6, 4)},
        ues_hit=7,
        downlink_interference=3,
    ),
    "uplink_and_downlink_jamming": story(
        {"cqi": (8, 6), "dl_mcs": (12, 7), "pusch_snr": (8, 9), "ul_mcs": (9, 7)},
        ues_hit=8,
        downlink_interference=3,
        uplink_interference=3,
    ),
    "fade": story(
        {"cqi": (8, 6), "dl_mcs": (12, 7), "pusch_snr": (15, 5), "dl_rsrp": (-95, 8)}, ues_hit=1, signal_loss_db=15
    ),
    "congestion": story({"dl_rlc_delay": (400, 9), "dl_bitrate": (12e6, 3)}, ues_hit=6, cell_load=1),
    "local_interference": story({"cqi": (8, 6), "dl_mcs": (12, 7)}, ues_hit=1, downlink_interference=3),
}


def edited(old, new):
    """The shipped files, with the first `old` in the network file replaced."""
    files = Network.default().to_files()
    text = files["network.yaml"].decode()
    assert old in text
    return files | {"network.yaml": text.replace(old, new, 1).encode()}

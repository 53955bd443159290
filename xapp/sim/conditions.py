"""What each UE faces in each period: where it is, what it wants to send, and who interferes."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from xapp.sim.scenario import Jammer, Trouble, Ue

PATH_LOSS_SLOPE_DB = 30.0  # per decade of distance
NEIGHBOUR_DISTANCE_M = 900.0
SHADOW_DECORRELATION_M = 40.0
DRIFT_M_S = 0.02  # the surroundings of a UE that stands still move too
STILL_SHADOWING_SHARE = 0.15
ROAMING_RANGE = 1.8  # a moving UE stays within this factor of its first distance
MEAN_BURST_S, MEAN_PAUSE_S = 8.0, 6.0
CROWD = (Ue(dl_mbit_s=40, ul_mbit_s=8),) * 10  # present only during congestion
BLOCKAGE_EDGE_S = 1.0
CELL_EDGE_WALK_S = 12.0
RAMP_START_DB = -10.0
REACTIVE_HIT_SHARE = 0.8  # it misses the start of each transmission

CONDITIONS = np.dtype(
    [
        ("present", "?"),
        ("reactive", "?"),
        ("loss_db", "f8"),  # beyond the first metre
        ("neighbour_loss_db", "f8"),
        ("fading_db", "f8"),  # spread of the fast fading
        ("dl_demand", "f8"),  # bit/s
        ("ul_demand", "f8"),
        ("dl_data", "f8"),  # jammer power on each channel, as a multiple of the noise
        ("dl_control", "f8"),
        ("ul_data", "f8"),
        ("ul_control", "f8"),
        ("duty", "f8"),
    ],
    align=True,
)
_WALKER = np.dtype(
    [(name, "f8") for name in ("home_m", "distance_m", "speed", "heading", "shadow", "dl", "ul", "burst")]
    + [("bursty", "?")],
    align=True,
)


def walkers(ues: Sequence[Ue]) -> NDArray[np.void]:
    """The state that `roam` advances."""
    state = np.zeros(len(ues), _WALKER)
    state["home_m"] = state["distance_m"] = [ue.distance_m for ue in ues]
    state["speed"] = [ue.speed_m_s for ue in ues]
    state["dl"] = [ue.dl_mbit_s * 1e6 * (ue.traffic != "idle") for ue in ues]
    state["ul"] = [ue.ul_mbit_s * 1e6 * (ue.traffic != "idle") for ue in ues]
    state["bursty"] = [ue.traffic == "bursty" for ue in ues]
    state["burst"] = 1
    return state


@njit(cache=True)
def roam(
    state: NDArray[np.void], period_s: float, shadowing_db: float, draws: NDArray[np.float64], out: NDArray[np.void]
) -> None:
    """Move every UE and draw its traffic. `draws` holds five uniform numbers for each period and UE of `out`."""
    for period in range(out.shape[0]):
        for index in range(out.shape[1]):
            ue, now, draw = state[index], out[period, index], draws[period, index]
            ue["heading"] += (draw[0] - 0.5) * period_s**0.5
            ue["distance_m"] += ue["speed"] * period_s * np.cos(ue["heading"])
            bounded = min(max(ue["distance_m"], ue["home_m"] / ROAMING_RANGE), ue["home_m"] * ROAMING_RANGE)
            if bounded != ue["distance_m"]:
                ue["distance_m"], ue["heading"] = bounded, np.pi - ue["heading"]

            memory = np.exp(-(ue["speed"] + DRIFT_M_S) * period_s / SHADOW_DECORRELATION_M)
            ue["shadow"] = memory * ue["shadow"] + (12 * (1 - memory**2)) ** 0.5 * (draw[1] - 0.5)
            shadow_db = ue["shadow"] * shadowing_db * (1.0 if ue["speed"] else STILL_SHADOWING_SHARE)
            now["loss_db"] = PATH_LOSS_SLOPE_DB * np.log10(ue["distance_m"]) + shadow_db
            to_neighbour_m = max(NEIGHBOUR_DISTANCE_M - ue["distance_m"], ue["distance_m"])
            now["neighbour_loss_db"] = PATH_LOSS_SLOPE_DB * np.log10(to_neighbour_m)
            now["fading_db"] = 0.4 + min(ue["speed"], 2.0)

            if ue["bursty"] and draw[2] < 1 - np.exp(-period_s / (MEAN_BURST_S if ue["burst"] else MEAN_PAUSE_S)):
                ue["burst"] = 0.0 if ue["burst"] else 0.2 + 1.6 * draw[3]
            activity = ue["burst"] * (0.9 + 0.2 * draw[4])
            now["dl_demand"], now["ul_demand"] = ue["dl"] * activity, ue["ul"] * activity


def during(episode: Jammer | Trouble, seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (seconds >= episode.start_s) & (seconds < episode.end_s)


def add_trouble(conditions: NDArray[np.void], trouble: Trouble, seconds: NDArray[np.float64]) -> None:
    """`conditions` is periods x UEs, with the crowd last; `seconds` is the middle of each period."""
    residents = conditions.shape[1] - len(CROWD)
    everyone = range(min(residents, 1) if trouble.fades else residents)
    victims = list(everyone if trouble.ues is None else trouble.ues)
    since, until = seconds[:, None] - trouble.start_s, trouble.end_s - seconds[:, None]
    if trouble.kind == "congestion":
        conditions["present"][during(trouble, seconds), residents:] = True
    elif trouble.kind == "end_of_shift":
        departures = np.linspace(0, trouble.end_s - trouble.start_s, len(victims))
        conditions["present"][:, victims] &= since < departures
    elif trouble.kind == "traffic_end":
        for demand in ("dl_demand", "ul_demand"):
            conditions[demand][:, victims] *= ~during(trouble, seconds)[:, None]
    elif trouble.kind == "blockage":
        conditions["loss_db"][:, victims] += trouble.depth_db * np.clip(
            np.minimum(since, until) / BLOCKAGE_EDGE_S, 0, 1
        )
    else:
        way_out = since if trouble.kind == "handover" else np.minimum(since, until)
        depth_db = trouble.depth_db * np.clip(way_out / CELL_EDGE_WALK_S, 0, 1)
        conditions["loss_db"][:, victims] += depth_db
        conditions["neighbour_loss_db"][:, victims] -= depth_db / 3
        if trouble.kind == "handover":
            conditions["present"][:, victims] &= until > 0


def add_jammer(
    conditions: NDArray[np.void],
    jammer: Jammer,
    seconds: NDArray[np.float64],
    period_s: float,
    nearness: NDArray[np.float64],
) -> None:
    """`nearness` places each UE towards the jammer, in standard deviations."""
    since = seconds - jammer.start_s
    power_db = np.full(len(seconds), jammer.power_db)
    if jammer.pattern == "ramping":
        power_db = np.interp(since, [0, jammer.ramp_s], [min(RAMP_START_DB, jammer.power_db), jammer.power_db])
    duty = during(jammer, seconds) * _duty(jammer, since, period_s)
    at_gnb = (10 ** (power_db / 10) * (duty > 0))[:, None]
    for link, name, power in (
        ("ul", "uplink", at_gnb),
        ("dl", "downlink", at_gnb * 10 ** (nearness * jammer.spread_db / 10)),
    ):
        for channel in ("data", "control"):
            if jammer.link in (name, "both") and jammer.channel in (channel, "all"):
                conditions[f"{link}_{channel}"] += power
    conditions["duty"] = np.maximum(conditions["duty"], duty[:, None])
    conditions["reactive"][duty > 0] = jammer.pattern == "reactive"


def _duty(jammer: Jammer, since: NDArray[np.float64], period_s: float) -> NDArray[np.float64] | float:
    """The share of each period's transmissions that the jammer overlaps."""
    if jammer.pattern != "pulsed":
        return REACTIVE_HIT_SHARE if jammer.pattern == "reactive" else 1.0
    cycles, phase = np.divmod(np.stack([since - period_s / 2, since + period_s / 2]) / jammer.cycle_s, 1)
    cycles_on = cycles * jammer.duty + np.minimum(phase, jammer.duty)
    return np.asarray(np.clip((cycles_on[1] - cycles_on[0]) * jammer.cycle_s / period_s, 0, 1))

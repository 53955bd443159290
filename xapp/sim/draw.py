"""Labelled scenarios: random ones by cause, and the jammers of Wang et al., arXiv:2311.17097."""

import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from xapp.errors import InputError
from xapp.sim.scenario import MAX_DURATION_S, Jammer, Radio, Scenario, Trouble, Ue

T = TypeVar("T")

_JAMMERS: dict[str, dict[str, Any]] = {
    "uplink_jamming": {"link": "uplink"},
    "downlink_control_jamming": {"link": "downlink", "channel": "control"},
    "downlink_data_jamming": {"link": "downlink", "channel": "data"},
    "downlink_jamming": {"link": "downlink"},
    "uplink_and_downlink_jamming": {"link": "both"},
}
JAMMING_CAUSES = tuple(_JAMMERS)
BENIGN_CAUSES = ("none", "fade", "congestion", "handover", "end_of_shift", "traffic_end")
CAUSES = (*JAMMING_CAUSES, *BENIGN_CAUSES)
RECOVERY_S = 20.0

# The paper gives its generator's output and no coupling loss. This one keeps its one constraint: at 0 dBm, links
# suffer and no call drops.
TABLE_I_DB_OVER_NOISE_AT_0_DBM = 20.0
_TABLE_I_BANDS: dict[int, dict[str, Any]] = {
    2140: {"link": "downlink", "rat": "lte"},
    1950: {"link": "uplink", "rat": "lte"},
    3490: {"link": "both", "rat": "nr"},
}
TABLE_I = (
    *((mhz, dbm) for mhz in (2140, 1950) for dbm in (0, -5, -11, -12, -13)),
    (3490, -11),
    (3490, -12),
    (3490, -13),
)


def draw_scenario(cause: str, seed: int, *, clean_s: float = 60, episode_s: float = 30, **fixed: Any) -> Scenario:
    """A random site that is calm for one to 1.3 times `clean_s`, suffers `cause`, and recovers.

    `fixed` sets fields of the Scenario, such as `kpis`, that would otherwise be drawn.
    """
    if cause not in CAUSES:
        raise InputError(f"unknown cause {cause!r}; choose from {', '.join(CAUSES)}")
    rng = np.random.default_rng([seed, zlib.crc32(cause.encode())])
    start_s = clean_s * rng.uniform(1, 1.3)
    span = {"start_s": start_s, "end_s": start_s + episode_s}
    drawn = Scenario(
        seed=int(rng.integers(2**32)),
        network=pick(rng, ("nr_tdd", "nr_tdd", "lte_fdd")),
        ues=_draw_ues(rng),
        kpis=pick(rng, ("all", "all", "amarisoft", "srsran", "oai")),
        period_s=pick(rng, (0.25, 0.5, 1.0, 1.0, 1.0)),
        duration_s=span["end_s"] + RECOVERY_S,
        radio=_draw_radio(rng),
    ).but(**fixed)
    if cause in _JAMMERS:
        return drawn.but(jammers=(_draw_jammer(rng, cause, span),))
    return drawn if cause == "none" else drawn.but(troubles=(_draw_trouble(rng, cause, span),))


def table_i_scenario(
    frequency_mhz: int, power_dbm: float, seed: int, *, clean_s: float = 120, episode_s: float = 20
) -> Scenario:
    """The paper's testbed: one busy NSA phone, 14 KPIs every 180 ms, and a jammer wider than the carrier."""
    rng = np.random.default_rng([seed, frequency_mhz, round(abs(power_dbm) * 10)])
    start_s = clean_s * rng.uniform(1, 1.3)
    jammer = Jammer(
        start_s=start_s,
        end_s=start_s + episode_s,
        power_db=power_dbm + TABLE_I_DB_OVER_NOISE_AT_0_DBM,
        spread_db=0,
        name=f"{frequency_mhz} MHz {power_dbm:g} dBm",
        **_TABLE_I_BANDS[frequency_mhz],
    )
    return Scenario(
        seed=int(rng.integers(2**32)),
        network="nsa",
        ues=(Ue(distance_m=rng.uniform(100, 200), dl_mbit_s=rng.uniform(20, 80), ul_mbit_s=rng.uniform(1, 10)),),
        kpis="amarisoft",
        period_s=0.18,
        duration_s=jammer.end_s + RECOVERY_S / 2,
        jammers=(jammer,),
        radio=_draw_radio(rng).model_copy(update={"neighbour_load": 0.0}),  # an RF enclosure
    )


def pick(rng: Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.integers(len(choices)))]


def _draw_ues(rng: Generator) -> tuple[Ue, ...]:
    """The first UE is always busy, so that there is something to hurt."""
    count = pick(rng, (1, 1, 2, 3, 4, 6, 8))
    rate = rng.uniform(5, 70 if count == 1 else 25) / count
    return tuple(
        Ue(
            distance_m=rng.uniform(50, 190),
            speed_m_s=pick(rng, (0, 0, 0, 0, 1.2, 8)),
            traffic=pick(rng, ("steady", "steady", "bursty", "bursty", "idle")) if index else "steady",
            dl_mbit_s=rate * rng.uniform(0.5, 1.5),
            ul_mbit_s=rate * rng.uniform(0.01, 0.15),
        )
        for index in range(count)
    )


def _draw_radio(rng: Generator) -> Radio:
    return Radio(
        shadowing_db=rng.uniform(2, 6),
        neighbour_load=pick(rng, (0, rng.uniform(0, 0.5))),
        sinr_ceiling_db=rng.uniform(27, 38),
        bler_target=pick(rng, (0.01, 0.05, 0.1)),
        outer_loop_limit_db=rng.uniform(8, 22),
        pusch_target_db=rng.uniform(16, 32),
        closed_loop_db=pick(rng, (0, 0, 6)),
        measurement_noise_db=rng.uniform(0.15, 1.0),
        whole_indexes=rng.random() < 0.5,
        inactivity_s=pick(rng, (5, MAX_DURATION_S, MAX_DURATION_S)),
    )


def _draw_jammer(rng: Generator, cause: str, span: dict[str, Any]) -> Jammer:
    return Jammer(
        pattern=pick(rng, ("constant", "constant", "constant", "pulsed", "reactive", "ramping")),
        power_db=rng.uniform(10, 22),
        spread_db=rng.uniform(1, 4),
        duty=rng.uniform(0.2, 0.7),
        cycle_s=pick(rng, (0.002, 0.02, 2.0)),
        ramp_s=(span["end_s"] - span["start_s"]) / 2,
        **_JAMMERS[cause],
        **span,
    )


def _draw_trouble(rng: Generator, cause: Any, span: dict[str, Any]) -> Trouble:
    kind = pick(rng, ("blockage", "blockage", "cell_edge")) if cause == "fade" else cause
    return Trouble(kind=kind, depth_db=rng.uniform(12, 24), **span)

"""The radio link and MAC of one carrier, from conditions to KPIs.

A report period is played as a few scheduling rounds. In each, a UE measures its channel and reports a CQI, the gNB
picks an MCS from it and from the outer loop, shares the resource blocks among those with data, and learns from the
block errors. Nothing here knows a label: a jammer is only power on a channel, for a share of the time.

Every compiled function stays in this file, because numba's cache does not notice a change in another.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

from xapp.kpi import KPI_NAMES
from xapp.sim.carrier import Carrier

ROUND_S = 0.125
MIN_ROUNDS = 2
UE_NOISE_FIGURE_DB, GNB_NOISE_FIGURE_DB = 7.0, 3.0
UE_MAX_POWER_DBM = 6.2  # per resource element: 23 dBm over SMALLEST_GRANT
SMALLEST_GRANT = 4.0  # resource blocks
PATH_LOSS_COMPENSATION = 0.8  # alpha of TS 38.213 section 7.1
REFERENCE_LOSS_DB = 100.0  # at which a UE arrives with the target SNR
POWER_CONTROL_DB_S = 4.0
DATA_ELEMENTS = 132.0  # in a resource block and slot, after control and reference signals
PACKET_BITS = 12_000.0
RLC_BUFFER_BITS = 12e6
HARQ_ROUND_TRIP_MS = 8.0
TURN_MS = 2.0  # the wait behind each UE with a backlog
CONTROL_SINR_DB = -6.0  # at which a tenth of the control messages are lost
BLER_SLOPE_DB = 0.6
OUTER_LOOP_STEP_DB, OUTER_LOOP_ROUND_DB, OUTER_LOOP_BOOST_DB = 0.1, 5.0, 3.0
PILOT_OVERLAP_DB, PILOT_OVERLAP_S = 6.0, 0.4  # how a control channel jammer's hits on the pilots vary
NEIGHBOUR_TRAFFIC_DB, NEIGHBOUR_TRAFFIC_S, NEIGHBOUR_SWING_S = 2.0, 3.0, 15.0
LINK_FAILURE_SINR_DB, LINK_FAILURE_S, ATTACH_S = -8.0, 2.0, 2.0
MAX_DECODER_ITERATIONS = 8.0

Record = Any  # one element of a structured array

REPORT = np.dtype([(name, "f8") for name in KPI_NAMES])
_FLOW_FIELDS = (
    *("queue", "outer_db"),  # lasting
    *("sinr_db", "jammed_db", "lost", "mcs", "limit", "need", "share", "rivals"),  # of this round
    *("offered", "bits", "dropped", "blocks", "errors", "mcs_sum", "used"),  # summed over this period
)
_UE_FIELDS = (
    *("boost_db", "overlap", "neighbour", "swing", "caution_db", "failing_s", "waiting_s", "idle_s"),
    *("control_db", "cqi"),
    *("cqi_sum", "dl_db", "ul_db", "signal", "iterations"),
)
FLOW = np.dtype([(name, "f8") for name in _FLOW_FIELDS])
UE = np.dtype([*((name, "f8") for name in _UE_FIELDS), ("session", "i8"), ("attached", "?")], align=True)


class Tuning(NamedTuple):
    period_s: float
    neighbour_load: float
    neighbour_swing_db: float
    sinr_ceiling_db: float
    bler_target: float
    outer_loop_limit_db: float
    pusch_target_db: float
    closed_loop_db: float
    measurement_noise_db: float
    cqi_recovery_db_s: float
    inactivity_s: float


@njit(cache=True)
def _linear(db: float) -> float:
    return np.exp(db * 0.23025850929940458)


@njit(cache=True)
def _db(linear: float) -> float:
    return 10 * np.log10(linear)


@njit(cache=True)
def _sinr_db(signal: float, interference: float, ceiling_db: float) -> float:
    """Both powers are multiples of the noise."""
    return -_db((1 + interference) / signal + _linear(-ceiling_db))


@njit(cache=True)
def _error_rate(margin_db: float) -> float:
    """A tenth at no margin."""
    return 1 / (1 + 9 * np.exp(min(margin_db / BLER_SLOPE_DB, 50.0)))


@njit(cache=True)
def _highest_within(thresholds: NDArray[np.float64], sinr_db: float) -> int:
    """The last index whose threshold the SINR reaches; -1 if none."""
    index = len(thresholds) - 1
    while index >= 0 and thresholds[index] > sinr_db:
        index -= 1
    return index


@njit(cache=True)
def _wander(value: float, step_s: float, memory_s: float, rng: Generator) -> float:
    memory = np.exp(-step_s / memory_s)
    return memory * value + (1 - memory**2) ** 0.5 * rng.standard_normal()


@njit(cache=True)
def _wanted_power_dbm(ue: Record, loss_db: float, carrier: Carrier, tuning: Tuning) -> float:
    target_dbm = carrier.thermal_noise_dbm + GNB_NOISE_FIGURE_DB + tuning.pusch_target_db
    return target_dbm + REFERENCE_LOSS_DB + PATH_LOSS_COMPENSATION * (loss_db - REFERENCE_LOSS_DB) + ue["boost_db"]


@njit(cache=True)
def _sound_downlink(
    ue: Record, dl: Record, now: Record, load: float, step_s: float, carrier: Carrier, tuning: Tuning, rng: Generator
) -> None:
    budget_db = carrier.reference_power_dbm - carrier.loss_at_1m_db - carrier.thermal_noise_dbm - UE_NOISE_FIGURE_DB
    signal = _linear(budget_db - now["loss_db"] + now["fading_db"] * rng.standard_normal())
    ue["neighbour"] = _wander(ue["neighbour"], step_s, NEIGHBOUR_TRAFFIC_S, rng)
    if tuning.neighbour_swing_db:
        ue["swing"] = _wander(ue["swing"], step_s, NEIGHBOUR_SWING_S, rng)
    change_db = NEIGHBOUR_TRAFFIC_DB * ue["neighbour"] + tuning.neighbour_swing_db * ue["swing"]
    neighbour = tuning.neighbour_load * _linear(budget_db - now["neighbour_loss_db"] + change_db)
    dl["sinr_db"] = _sinr_db(signal, neighbour, tuning.sinr_ceiling_db)
    dl["jammed_db"] = _sinr_db(signal, neighbour + now["dl_data"], tuning.sinr_ceiling_db)
    control_db = _sinr_db(signal, neighbour + now["dl_control"], tuning.sinr_ceiling_db)
    dl["lost"] = now["duty"] * _error_rate(control_db - CONTROL_SINR_DB)

    measured_db, ue["control_db"] = dl["sinr_db"], dl["sinr_db"]
    if now["dl_control"] and rng.random() < now["duty"] * (load if now["reactive"] else 1.0):
        ue["overlap"] = _wander(ue["overlap"], step_s, PILOT_OVERLAP_S, rng)
        on_pilots = now["dl_control"] * (1.0 if now["dl_data"] else _linear(PILOT_OVERLAP_DB * ue["overlap"]))
        measured_db, ue["control_db"] = _sinr_db(signal, neighbour + on_pilots, tuning.sinr_ceiling_db), control_db
    lingering_db = max(ue["caution_db"] - tuning.cqi_recovery_db_s * step_s - (dl["sinr_db"] - measured_db), 0.0)
    ue["caution_db"] = dl["sinr_db"] - measured_db + lingering_db
    measured_db += tuning.measurement_noise_db * rng.standard_normal()
    ue["cqi"] = _highest_within(carrier.cqi_sinr_db, measured_db - lingering_db) + 1
    ue["cqi_sum"] += ue["cqi"]
    ue["dl_db"] += measured_db
    believed_db = carrier.cqi_sinr_db[max(int(ue["cqi"]) - 1, 0)]
    dl["mcs"] = max(_highest_within(carrier.mcs_sinr_db, believed_db + dl["outer_db"]), 0)
    dl["limit"] = 1.0


@njit(cache=True)
def _sound_uplink(
    ue: Record, dl: Record, ul: Record, now: Record, step_s: float, carrier: Carrier, tuning: Tuning, rng: Generator
) -> None:
    loss_db = carrier.loss_at_1m_db + now["loss_db"]
    wanted_dbm = _wanted_power_dbm(ue, loss_db, carrier, tuning)
    arriving_dbm = min(wanted_dbm, UE_MAX_POWER_DBM) - loss_db + now["fading_db"] * rng.standard_normal()
    signal = _linear(arriving_dbm - carrier.thermal_noise_dbm - GNB_NOISE_FIGURE_DB)
    neighbour = tuning.neighbour_load * _linear(NEIGHBOUR_TRAFFIC_DB * ue["neighbour"])
    ul["sinr_db"] = _sinr_db(signal, neighbour, tuning.sinr_ceiling_db)
    ul["jammed_db"] = _sinr_db(signal, neighbour + now["ul_data"], tuning.sinr_ceiling_db)
    control_db = _sinr_db(signal, neighbour + now["ul_control"], tuning.sinr_ceiling_db)
    ul["lost"] = dl["lost"]  # a grant that is not heard leaves its slot empty
    dl["lost"] += (1 - dl["lost"]) * now["duty"] * _error_rate(control_db - CONTROL_SINR_DB)  # unheard HARQ feedback
    ue["control_db"] = min(ue["control_db"], control_db if rng.random() < now["duty"] else ul["sinr_db"])

    measured_db = ul["sinr_db"] + now["duty"] * (ul["jammed_db"] - ul["sinr_db"])
    ul["mcs"] = max(_highest_within(carrier.mcs_sinr_db, measured_db + ul["outer_db"]), 0)
    ul["limit"] = min(SMALLEST_GRANT * _linear(max(UE_MAX_POWER_DBM - wanted_dbm, 0.0)) / carrier.resource_blocks, 1.0)
    margin_db = max(measured_db - carrier.mcs_sinr_db[int(ul["mcs"])], 0.0)
    ue["iterations"] += 1 + (MAX_DECODER_ITERATIONS - 1) * np.exp(-margin_db / 2) / 2
    ue["ul_db"] += measured_db
    ue["signal"] += signal
    correction_db = min(max(tuning.pusch_target_db - measured_db, -1.0), 1.0) * POWER_CONTROL_DB_S * step_s
    ue["boost_db"] = min(max(ue["boost_db"] + correction_db, 0.0), tuning.closed_loop_db)


@njit(cache=True)
def _keep_connection(ue: Record, dl: Record, ul: Record, now: Record, step_s: float, tuning: Tuning) -> None:
    """Radio link failure, release for inactivity, and attaching again as a new session."""
    usable = ue["control_db"] > LINK_FAILURE_SINR_DB
    ue["idle_s"] = 0.0 if now["dl_demand"] or now["ul_demand"] else ue["idle_s"] + step_s
    ue["failing_s"] = 0.0 if usable else ue["failing_s"] + step_s
    if ue["attached"]:
        ue["attached"] = ue["failing_s"] < LINK_FAILURE_S and ue["idle_s"] < tuning.inactivity_s
        ue["waiting_s"] = ATTACH_S if ue["failing_s"] else 0.0
    elif usable and ue["idle_s"] < tuning.inactivity_s:
        ue["waiting_s"] -= step_s
        if ue["waiting_s"] <= 0:
            ue["attached"] = True
            ue["session"] += 1
            dl["queue"] = ul["queue"] = dl["outer_db"] = ul["outer_db"] = 0.0


@njit(cache=True)
def _offer(flow: Record, bits: float, slots: float, carrier: Carrier) -> None:
    flow["offered"] += bits
    flow["dropped"] += max(flow["queue"] + bits - RLC_BUFFER_BITS, 0.0)
    flow["queue"] = min(flow["queue"] + bits, RLC_BUFFER_BITS)
    whole_carrier = slots * carrier.resource_blocks * DATA_ELEMENTS * carrier.mcs_bits[int(flow["mcs"])]
    flow["need"] = min(flow["queue"] / whole_carrier, flow["limit"])


@njit(cache=True)
def _share_resource_blocks(flows: NDArray[np.void]) -> None:
    """Max-min fair: nobody gets more than it needs, and the rest get equal shares."""
    level, hungry = 0.0, 0
    for _ in range(len(flows)):
        load, hungry = 0.0, 0
        for flow in flows:
            load += min(flow["need"], level)
            hungry += flow["need"] > level
        if not hungry or load > 0.999:
            break
        level += (1 - load) / hungry
    for flow in flows:
        flow["share"], flow["rivals"] = min(flow["need"], level), hungry - (flow["need"] > level)


@njit(cache=True)
def _transmit(flow: Record, duty: float, slots: float, carrier: Carrier, tuning: Tuning, rng: Generator) -> None:
    mcs = int(flow["mcs"])
    bits = flow["share"] * slots * carrier.resource_blocks * DATA_ELEMENTS * carrier.mcs_bits[mcs]
    blocks = np.ceil(min(max(bits / PACKET_BITS, flow["share"] * slots), slots))
    clean = _error_rate(flow["sinr_db"] - carrier.mcs_sinr_db[mcs])
    failing = clean + duty * (_error_rate(flow["jammed_db"] - carrier.mcs_sinr_db[mcs]) - clean)
    failing += (1 - failing) * flow["lost"]
    errors = 0.0
    for _ in range(int(blocks)):
        errors += rng.random() < failing
    delivered = bits * (1 - errors / blocks)  # HARQ sends the rest again
    flow["queue"] -= delivered
    if flow["queue"] < 1:
        flow["queue"] = 0.0
    flow["bits"] += delivered
    flow["blocks"] += blocks
    flow["errors"] += errors
    flow["mcs_sum"] += mcs * blocks
    flow["used"] += flow["share"]
    step_db = min(blocks * OUTER_LOOP_STEP_DB, OUTER_LOOP_ROUND_DB) * (tuning.bler_target - errors / blocks)
    flow["outer_db"] = min(max(flow["outer_db"] + step_db, -tuning.outer_loop_limit_db), OUTER_LOOP_BOOST_DB)


@njit(cache=True)
def _flow_kpis(flow: Record, period_s: float, rounds: int) -> tuple[float, float, float, float, float, float]:
    """Bitrate, blocks a second, error rate, MCS, resource block use and RLC delay."""
    if not flow["blocks"]:
        return 0.0, 0.0, np.nan, np.nan, 0.0, np.nan
    bitrate, error_rate = flow["bits"] / period_s, flow["errors"] / flow["blocks"]
    waiting = max(flow["queue"] - flow["offered"] * error_rate / rounds, 0.0) + PACKET_BITS / 10
    delay_ms = HARQ_ROUND_TRIP_MS * (0.25 + error_rate) + 1000 * waiting / max(bitrate, RLC_BUFFER_BITS / 60)
    delay_ms += TURN_MS * flow["rivals"]
    mcs = flow["mcs_sum"] / flow["blocks"]
    return bitrate, flow["blocks"] / period_s, error_rate, mcs, min(flow["used"] / rounds, 1.0), delay_ms


@njit(cache=True)
def _report(
    ue: Record,
    dl: Record,
    ul: Record,
    now: Record,
    rounds: int,
    carrier: Carrier,
    tuning: Tuning,
    rng: Generator,
    out: Record,
) -> None:
    noise_db, loss_db = tuning.measurement_noise_db, carrier.loss_at_1m_db + now["loss_db"]
    rate, out["dl_packet_rate"], out["dl_retx_rate"], out["dl_mcs"], out["dl_prb_use"], out["dl_rlc_delay"] = (
        _flow_kpis(dl, tuning.period_s, rounds)
    )
    out["dl_bitrate"], out["dl_pdcp_bitrate"] = rate, dl["offered"] / tuning.period_s
    rate, out["ul_packet_rate"], out["ul_retx_rate"], out["ul_mcs"], out["ul_prb_use"], out["ul_rlc_delay"] = (
        _flow_kpis(ul, tuning.period_s, rounds)
    )
    out["ul_bitrate"] = out["ul_pdcp_bitrate"] = rate
    out["dl_rlc_drop_rate"] = min(dl["dropped"] / dl["offered"], 1.0) if dl["offered"] else np.nan
    out["cqi"], out["dl_sinr"] = ue["cqi_sum"] / rounds, ue["dl_db"] / rounds
    sensed_loss_db = loss_db + noise_db * rng.standard_normal()
    out["dl_rsrp"] = carrier.reference_power_dbm - sensed_loss_db
    if ul["blocks"]:
        floor_dbm = carrier.thermal_noise_dbm + GNB_NOISE_FIGURE_DB
        signal = ue["signal"] / rounds * _linear(noise_db * rng.standard_normal())
        out["pusch_snr"] = ue["ul_db"] / rounds + noise_db * rng.standard_normal()
        out["pusch_rsrp"] = floor_dbm + _db(signal)
        out["epre"] = floor_dbm + _db(signal + 1 + now["duty"] * now["ul_data"])
        out["ul_path_loss"] = sensed_loss_db
        out["power_headroom"] = np.rint(UE_MAX_POWER_DBM - _wanted_power_dbm(ue, sensed_loss_db, carrier, tuning))
        iterations = ue["iterations"] / rounds
        out["decoder_iterations"] = iterations + (MAX_DECODER_ITERATIONS - iterations) * out["ul_retx_rate"]


@njit(cache=True)
def _clear_counters(ue: Record, dl: Record, ul: Record) -> None:
    ue["cqi_sum"] = ue["dl_db"] = ue["ul_db"] = ue["signal"] = ue["iterations"] = 0.0
    for flow in (dl, ul):
        flow["offered"] = flow["bits"] = flow["dropped"] = flow["blocks"] = 0.0
        flow["errors"] = flow["mcs_sum"] = flow["used"] = 0.0


@njit(cache=True)
def play(
    ues: NDArray[np.void],
    flows: NDArray[np.void],
    conditions: NDArray[np.void],
    carrier: Carrier,
    tuning: Tuning,
    rng: Generator,
    reports: NDArray[np.void],
    sessions: NDArray[np.int64],
) -> None:
    """Fill `reports` and `sessions` (periods x UEs; 0 for a detached UE). `flows` is downlink, uplink x UEs."""
    rounds = max(int(tuning.period_s / ROUND_S), MIN_ROUNDS)
    step_s = tuning.period_s / rounds
    dl_slots, ul_slots = carrier.dl_slots_per_s * step_s, carrier.ul_slots_per_s * step_s
    downlinks, uplinks = flows[0], flows[1]
    for period in range(len(conditions)):
        for _ in range(rounds):
            load = 0.0
            for dl in downlinks:
                load += dl["share"]
            for index in range(len(ues)):
                ue, dl, ul, now = ues[index], downlinks[index], uplinks[index], conditions[period, index]
                dl["need"] = ul["need"] = 0.0
                if not now["present"]:
                    ue["attached"] = False
                    continue
                _sound_downlink(ue, dl, now, load, step_s, carrier, tuning, rng)
                _sound_uplink(ue, dl, ul, now, step_s, carrier, tuning, rng)
                _keep_connection(ue, dl, ul, now, step_s, tuning)
                if ue["attached"]:
                    _offer(dl, now["dl_demand"] * step_s, dl_slots, carrier)
                    _offer(ul, now["ul_demand"] * step_s, ul_slots, carrier)
            for link, slots in ((downlinks, dl_slots), (uplinks, ul_slots)):
                _share_resource_blocks(link)
                for index in range(len(ues)):
                    if link[index]["share"]:
                        _transmit(link[index], conditions[period, index]["duty"], slots, carrier, tuning, rng)
        for index in range(len(ues)):
            ue, dl, ul = ues[index], downlinks[index], uplinks[index]
            if ue["attached"]:
                sessions[period, index] = ue["session"]
                _report(ue, dl, ul, conditions[period, index], rounds, carrier, tuning, rng, reports[period, index])
            _clear_counters(ue, dl, ul)

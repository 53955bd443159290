# The Bayesian network that names a root cause. docs/explanation.md describes this format.
#
# Exactly one cause holds. It drives hidden nodes, and those drive the nodes that read a measurement.
# A table has one row per case: the parents' states, then one probability per state of the node.
# `any` matches every state and `otherwise` every case; the first row that matches counts.
# A node's first state is its normal one. `jamwatch train` refines every table that is not `fixed`.
# Priors and fixed tables are engineering judgement; the other numbers were refined on the simulator.
format: 1

causes:
  healthy:
    label: Nothing wrong
    prior: 0.8
    next_check: Nothing needs checking.
  uplink_jamming:
    label: Uplink jamming
    prior: 0.01025
    jams: uplink
    next_check: Check the base station's received noise per resource block, then sweep the uplink band near the antenna.
  downlink_jamming:
    label: Downlink jamming of control and data channels
    prior: 0.00775
    jams: downlink
    next_check: Sweep the downlink band near the affected UEs, and ask whether a neighbouring cell has changed.
  downlink_control_jamming:
    label: Downlink control channel jamming
    prior: 0.00775
    jams: downlink
    next_check: Sweep the downlink band near the affected UEs, looking at the control symbols and reference signals.
  downlink_data_jamming:
    label: Downlink data channel jamming
    prior: 0.00775
    jams: downlink
    next_check: Ask whether a neighbouring cell has started or got busier, then sweep the downlink band under load.
  uplink_and_downlink_jamming:
    label: Jamming of both links
    prior: 0.0465
    jams: both
    next_check: Sweep the whole carrier near the antenna, and check the timing of neighbouring TDD cells.
  fade:
    label: Fade or poor coverage
    prior: 0.04
    next_check: Check where the affected UEs are and what blocks their path, then the antenna and its feeder.
  congestion:
    label: Congestion
    prior: 0.04
    next_check: Check which UEs or slices take the resource blocks, and whether load can move to another cell.
  local_interference:
    label: Interference or a fault at a few UEs
    prior: 0.01
    next_check: Check the affected devices, and whether they sit at the border with another cell.
  not_sure:
    label: Not sure
    prior: 0.03
    next_check: Check the base station's alarms and recent configuration changes.

nodes:
  # ---- Direct causes: never seen, only inferred.
  downlink_noise:
    label: Interference at the UEs
    role: direct
    states: [absent, present]
    parents: [cause]
    fixed: true
    table:
      downlink_jamming: [0, 1]
      downlink_control_jamming: [0, 1]
      downlink_data_jamming: [0, 1]
      uplink_and_downlink_jamming: [0, 1]
      local_interference: [0.3, 0.7]
      otherwise: [1, 0]
  uplink_noise:
    label: Interference at the base station
    role: direct
    states: [absent, present]
    parents: [cause]
    fixed: true
    table:
      uplink_jamming: [0, 1]
      uplink_and_downlink_jamming: [0, 1]
      local_interference: [0.6, 0.4]
      otherwise: [1, 0]
  weak_signal:
    label: Weaker signal
    role: direct
    states: [absent, present]
    parents: [cause]
    fixed: true
    table:
      fade: [0, 1]
      otherwise: [1, 0]
  overload:
    label: More demand than capacity
    role: direct
    states: [absent, present]
    parents: [cause]
    fixed: true
    table:
      congestion: [0, 1]
      otherwise: [1, 0]
  inaccurate_cqi:
    label: Inaccurate CQI
    role: direct
    states: [absent, present]
    parents: [cause]
    table:
      downlink_control_jamming: [0.08485, 0.9151]  # Wang et al. measured 0.503
      downlink_jamming: [0.4797, 0.5203]
      uplink_and_downlink_jamming: [0.6194, 0.3806]
      local_interference: [0.7996, 0.2004]
      otherwise: [0.934, 0.06599]
  mcs_variance:
    label: MCS variance increase
    role: direct
    states: [absent, present]
    parents: [cause, inaccurate_cqi]
    table:
      any, present: [0.01888, 0.9811]
      downlink_control_jamming, absent: [0.5206, 0.4794]  # Wang et al. measured 0.845 over both rows
      healthy, absent: [0.998, 0.001997]
      otherwise: [0.9695, 0.03045]
  downlink_loss:
    label: Worse downlink channel
    role: direct
    states: [absent, present]
    parents: [cause, downlink_noise, weak_signal]
    fixed: true  # this caps what quiet KPIs can say against the evidence below
    table:
      any, present, any: [0.1, 0.9]
      any, any, present: [0.15, 0.85]
      not_sure, any, any: [0.6, 0.4]
      healthy, any, any: [0.995, 0.005]
      otherwise: [0.93, 0.07]
  uplink_loss:
    label: Worse uplink channel
    role: direct
    states: [absent, present]
    parents: [cause, uplink_noise, weak_signal]
    fixed: true
    table:
      any, present, any: [0.1, 0.9]
      any, any, present: [0.4, 0.6]
      not_sure, any, any: [0.6, 0.4]
      healthy, any, any: [0.995, 0.005]
      otherwise: [0.93, 0.07]

  # ---- What separates interference from a fade. The engine has already weighed the first two against a
  # false-alarm budget, so their tables are a matter of policy and stay fixed.
  downlink_evidence:
    label: Downlink loss that signal strength does not explain
    role: effect
    reads: downlink_interference
    kpis: [cqi, dl_sinr, dl_mcs, dl_retx_rate]
    edges: [0.4, 1]
    states: [none, some, enough]
    parents: [downlink_noise]
    fixed: true
    table:
      absent: [0.9899, 0.01, 0.0001]
      present: [0.04, 0.11, 0.85]
  uplink_evidence:
    label: Uplink loss that signal strength does not explain
    role: effect
    reads: uplink_interference
    kpis: [pusch_snr, ul_mcs, ul_retx_rate, decoder_iterations]
    edges: [0.4, 1]
    states: [none, some, enough]
    parents: [uplink_noise]
    fixed: true
    table:
      absent: [0.9899, 0.01, 0.0001]
      present: [0.04, 0.11, 0.85]
  signal:
    label: Signal strength
    role: effect
    reads: signal_loss
    kpis: [dl_rsrp, ul_path_loss, pusch_rsrp, epre, power_headroom]
    states: [steady, explains_part, explains_all]
    parents: [weak_signal]
    fixed: true
    table:
      absent: [0.9299, 0.07, 0.0001]
      present: [0.06, 0.14, 0.8]
  ues_hit:
    label: Share of UEs hit
    role: effect
    reads: ues_hit
    states: [none, isolated, some, most, only_ue]
    parents: [cause]
    fixed: true
    table:
      healthy: [0.93, 0.03, 0.01, 0.005, 0.025]
      fade: [0.15, 0.35, 0.15, 0.1, 0.25]
      congestion: [0.5, 0.05, 0.05, 0.25, 0.15]
      local_interference: [0.02, 0.9, 0.07, 0.003, 0.007]  # a cell's only UE speaks for the cell
      not_sure: [0.25, 0.2, 0.15, 0.15, 0.25]
      otherwise: [0.07, 0.002, 0.1, 0.578, 0.25]
  ues_lost:
    label: UEs lost
    role: effect
    reads: ues_lost
    states: [none, few, most, without_warning]
    parents: [cause]
    fixed: true
    table:
      healthy: [0.9989, 0.001, 0.00005, 0.00005]
      fade: [0.92, 0.07, 0.008, 0.002]
      congestion: [0.9959, 0.004, 0.00005, 0.00005]
      local_interference: [0.929, 0.07, 0.0005, 0.0005]
      not_sure: [0.788, 0.01, 0.002, 0.2]
      otherwise: [0.84, 0.03, 0.11, 0.02]
  reattachments:
    label: Repeated attaches
    role: effect
    reads: reattachments
    edges: [2]
    states: [normal, repeated]
    parents: [cause]
    table:
      healthy: [0.9909, 0.009058]
      congestion: [0.9271, 0.07292]
      otherwise: [0.9791, 0.02086]

  # ---- The radio KPIs. KPIs that move together share a node, which reads the worst of them.
  reported_quality:
    label: CQI and downlink SINR
    role: effect
    reads: deviation
    kpis: [cqi, dl_sinr]
    edges: [1.5, 4]
    states: [normal, lower, much_lower]
    parents: [downlink_loss, cause]
    table:
      absent, any: [0.9925, 0.005537, 0.001993]
      present, downlink_data_jamming: [0.9826, 0.01545, 0.001999]  # it spares the reference signals that CQI is measured on
      present, fade: [0.03989, 0.3279, 0.6322]
      otherwise: [0.01982, 0.1221, 0.8581]
  cqi_jitter:
    label: CQI jumps about
    role: effect
    reads: jitter
    kpis: [cqi]
    edges: [1.8, 2.8]
    states: [normal, higher, much_higher]
    parents: [inaccurate_cqi, cause]
    table:
      absent, any: [0.9914, 0.006561, 0.001993]
      present, downlink_control_jamming: [0.008537, 0.3041, 0.6873]
      otherwise: [0.03204, 0.6571, 0.3108]
  mcs_jitter:
    label: MCS jumps about
    role: effect
    reads: jitter
    kpis: [dl_mcs]
    edges: [2]
    states: [normal, higher]
    parents: [mcs_variance]
    table:
      absent: [0.998, 0.001997]
      present: [0.07355, 0.9265]
  downlink_mcs:
    label: Downlink MCS
    role: effect
    reads: deviation
    kpis: [dl_mcs]
    edges: [1.5, 4]
    states: [normal, lower, much_lower]
    parents: [downlink_loss]
    table:
      absent: [0.9645, 0.03346, 0.001994]
      present: [0.003837, 0.0651, 0.9311]
  downlink_errors:
    label: Downlink block errors
    role: effect
    reads: deviation
    kpis: [dl_retx_rate]
    edges: [0.15, 2]
    states: [normal, higher, much_higher]
    parents: [downlink_loss, cause]
    table:
      absent, any: [0.7296, 0.2634, 0.006965]
      present, downlink_control_jamming: [0.9188, 0.05941, 0.02182]  # too low a CQI makes the data channel cautious
      present, downlink_data_jamming: [0.07886, 0.3433, 0.5778]
      otherwise: [0.05978, 0.5556, 0.3846]
  uplink_snr:
    label: PUSCH SNR
    role: effect
    reads: deviation
    kpis: [pusch_snr]
    edges: [1.5, 4]
    states: [normal, lower, much_lower]
    parents: [uplink_loss]
    table:
      absent: [0.9956, 0.002437, 0.001993]
      present: [0.006938, 0.06092, 0.9321]
  uplink_mcs:
    label: Uplink MCS
    role: effect
    reads: deviation
    kpis: [ul_mcs]
    edges: [2]
    states: [normal, lower]
    parents: [uplink_loss]
    table:
      absent: [0.998, 0.001998]
      present: [0.0499, 0.9501]
  uplink_errors:
    label: Uplink block errors and decoder effort
    role: effect
    reads: deviation
    kpis: [ul_retx_rate, decoder_iterations]
    edges: [2]
    states: [normal, higher]
    parents: [uplink_loss]
    table:
      absent: [0.998, 0.001997]
      present: [0.9467, 0.0533]

  # ---- Load and what users feel. A worse channel fills the cell and its queues too.
  cell_load:
    label: Resource blocks used by the whole cell
    role: effect
    reads: cell_load
    edges: [0.85]
    states: [spare, full]
    parents: [overload, downlink_loss, uplink_loss]
    table:
      present, any, any: [0.002323, 0.9977]
      absent, absent, absent: [0.8848, 0.1152]
      otherwise: [0.6016, 0.3984]
  queues:
    label: RLC delay and drops
    role: effect
    reads: deviation
    kpis: [dl_rlc_delay, ul_rlc_delay, dl_rlc_drop_rate]
    edges: [1.5, 4]
    states: [normal, higher, much_higher]
    parents: [overload, downlink_loss, uplink_loss]
    table:
      present, any, any: [0.02443, 0.05534, 0.9202]
      absent, absent, absent: [0.951, 0.04257, 0.006399]
      otherwise: [0.4647, 0.2042, 0.3311]
  throughput_decrease:
    label: Throughput decrease
    role: effect
    reads: deviation
    kpis: [dl_bitrate, ul_bitrate, dl_pdcp_bitrate, ul_pdcp_bitrate]
    edges: [1]
    states: [normal, lower]
    parents: [overload, downlink_loss, uplink_loss, mcs_variance]
    table:
      present, any, any, any: [0.9242, 0.07583]
      absent, absent, absent, absent: [0.9977, 0.002256]
      absent, absent, absent, present: [0.9067, 0.09329]
      otherwise: [0.9675, 0.03248]

  # ---- Witnesses. The detectors read the same KPIs, so they share one hidden opinion: however many of them
  # agree, they move the odds no further than that one opinion can.
  looks_jammed:
    label: The KPIs look jammed to a detector
    role: witness
    states: [absent, present]
    parents: [cause]
    fixed: true
    table:
      healthy: [0.97, 0.03]
      fade: [0.75, 0.25]
      congestion: [0.9, 0.1]
      not_sure: [0.75, 0.25]
      local_interference: [0.4, 0.6]
      otherwise: [0.3, 0.7]
  forest:
    label: Random forest
    role: witness
    reads: detector
    edges: [0.5]
    states: [quiet, alarmed]
    parents: [looks_jammed]
    table:
      absent: [0.9972, 0.002788]
      present: [0.001999, 0.998]
  lstm:
    label: LSTM
    role: witness
    reads: detector
    edges: [0.5]
    states: [quiet, alarmed]
    parents: [looks_jammed]
    table:
      absent: [0.998, 0.001998]
      present: [0.01487, 0.9851]
  ensemble:
    label: Autoencoder ensemble
    role: witness
    reads: detector
    edges: [0.5]
    states: [quiet, alarmed]
    parents: [looks_jammed]
    table:
      absent: [0.9245, 0.0755]
      present: [0.01697, 0.983]
  watchdog:
    label: Spectrum watchdog
    role: witness
    reads: spectrum
    states: [clean, jammed]
    parents: [cause]
    fixed: true
    table:  # it listens in one place and one band, so it can miss a real jammer
      uplink_jamming: [0.3, 0.7]
      uplink_and_downlink_jamming: [0.25, 0.75]
      downlink_jamming: [0.45, 0.55]
      downlink_control_jamming: [0.45, 0.55]
      downlink_data_jamming: [0.45, 0.55]
      local_interference: [0.99, 0.01]
      otherwise: [0.998, 0.002]

# Verdicts that must hold. An edit that breaks one is refused, and training stops short of breaking one.
checks:
  - name: downlink interference on the only UE, although the KPIs and witnesses are quiet
    given: {downlink_evidence: enough, uplink_evidence: none, ues_hit: only_ue, ues_lost: none,
            reported_quality: normal, downlink_mcs: normal, uplink_snr: normal, uplink_mcs: normal,
            forest: quiet, lstm: quiet, ensemble: quiet, watchdog: clean}
    jamming: true
  - name: uplink interference on the only UE, although the KPIs and witnesses are quiet
    given: {uplink_evidence: enough, downlink_evidence: none, ues_hit: only_ue, ues_lost: none,
            reported_quality: normal, downlink_mcs: normal, uplink_snr: normal, uplink_mcs: normal,
            forest: quiet, lstm: quiet, ensemble: quiet, watchdog: clean}
    jamming: true
  - name: one UE among many
    given: {downlink_evidence: enough, ues_hit: isolated, signal: steady, reported_quality: much_lower,
            forest: alarmed, lstm: alarmed, ensemble: alarmed}
    jamming: false
  - name: weaker signal explains the loss
    given: {downlink_evidence: none, ues_hit: most, signal: explains_all, reported_quality: much_lower,
            forest: alarmed, lstm: alarmed, ensemble: alarmed}
    jamming: false
  - name: most UEs lost as their quality collapsed
    given: {ues_lost: most}
    jamming: true
  - name: an outage alone
    given: {ues_lost: without_warning}
    jamming: false
  - name: an outage while the watchdog hears a jammer
    given: {ues_lost: without_warning, watchdog: jammed}
    jamming: true
  - name: the watchdog alone, in an empty cell
    given: {watchdog: jammed}
    jamming: true

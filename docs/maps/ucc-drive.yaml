# The traces of uccmisl/5Gdataset: G-NetTrack Pro on one phone. Its handovers are treated as one cell.
time: {column: Timestamp, format: "%Y.%m.%d_%H.%M.%S"}
cell: {value: 1}
ue: {value: phone}
kpis:
  cqi: CQI
  dl_bitrate: {column: DL_bitrate, unit: kbit/s}
  ul_bitrate: {column: UL_bitrate, unit: kbit/s}
  dl_rsrp: {column: RSRP, missing: -200}
  dl_sinr: SNR

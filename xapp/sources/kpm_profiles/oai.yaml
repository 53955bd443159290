# OpenAirInterface. No name is its own, so a node is recognised by offering nothing else.
format: 1
extends: standard
offers_only:
  - DRB.UEThp[DU]l
  - DRB.RlcSduDelayDl
  - DRB.PdcpSduVolume[DU]L
  - RRU.PrbTot[DU]l
  - CARR.P[DU]SCHMCSDist
  - L1M.SS-RSRP
  - MR.NRScSSSINR
  - RRC.ConnMean
discard_first_report: true  # it covers all the time since the UE attached
feed: "OAI's MAC statistics (nrMAC_stats.log)"
kpis:
  dl_rlc_delay: [{measurement: DRB.RlcSduDelayDl, scale: 0.001, zero_is_missing: true}]
  # X is the rank and Y the MCS table. OAI answers only when all three axes are given.
  dl_mcs: [{measurement: CARR.PDSCHMCSDist, bins: {value: z, x: [1, 2], y: [1, 2], z: [0, 28]}, running_total: true}]
  ul_mcs: [{measurement: CARR.PUSCHMCSDist, bins: {value: z, x: [1, 1], y: [0, 1], z: [0, 28]}, running_total: true}]
  # Filled only where RRC measurement reports are configured, and then every few seconds.
  dl_sinr: []
  dl_rsrp: []
  # Whole Mbit: light traffic reads as none.
  dl_pdcp_bitrate: []
  ul_pdcp_bitrate: []

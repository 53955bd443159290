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
# A DU offers nothing else for the cell, so one bin shows that it is alive.
heartbeat: {measurement: CARR.PDSCHMCSDist, bins: {value: z, x: [1, 1], y: [1, 1], z: [1, 1]}}
kpis:
  dl_rlc_delay: [{measurement: DRB.RlcSduDelayDl, scale: 0.001, zero_is_missing: true}]
  # Only for the whole cell; see oai-mcs.
  dl_mcs: []
  ul_mcs: []
  # Filled only where RRC measurement reports are configured, and then every few seconds.
  dl_sinr: []
  dl_rsrp: []
  # Whole Mbit: light traffic reads as none.
  dl_pdcp_bitrate: []
  ul_pdcp_bitrate: []

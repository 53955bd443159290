# Names and units of 3GPP TS 28.552. The other profiles extend this one.
# Each KPI takes the first of its rules whose measurements the node has:
#   kpi = offset + scale * measurement [/ over] [/ seconds of the period]
# With `bins`, the measurement is a distribution and stands for its mean bin.
# The order of the KPIs is their priority when one subscription cannot hold them all.
format: 1
connected_ues: RRC.ConnMean
kpis:
  dl_bitrate: [{measurement: DRB.UEThpDl, scale: 1000}]
  ul_bitrate: [{measurement: DRB.UEThpUl, scale: 1000}]
  dl_prb_use: [{measurement: RRU.PrbTotDl, scale: 0.01}]
  ul_prb_use: [{measurement: RRU.PrbTotUl, scale: 0.01}]
  dl_packet_rate: [{measurement: TB.TotNbrDl, per_second: true}]
  ul_packet_rate: [{measurement: TB.TotNbrUl, per_second: true}]
  dl_retx_rate:
    - {measurement: TB.ErrTotNbrDl, over: TB.TotNbrDl}
    - {measurement: TB.ErrTotalNbrDl, over: TB.TotNbrDl}
    - {measurement: TB.IntialErrNbrDl, over: TB.TotNbrDlInitial}  # the standard's spelling
    - {measurement: TB.TotNbrDlInitial, over: TB.TotNbrDl, scale: -1, offset: 1}
  ul_retx_rate:
    - {measurement: TB.ErrTotNbrUl, over: TB.TotNbrUl}
    - {measurement: TB.ErrTotalNbrUl, over: TB.TotNbrUl}
    - {measurement: TB.ErrNbrUlInitial, over: TB.TotNbrUlInit}
    - {measurement: TB.TotNbrUlInit, over: TB.TotNbrUl, scale: -1, offset: 1}
  cqi: [{measurement: CARR.WBCQIDist, bins: {value: x, x: [0, 15]}}]
  # MCS 29 to 31 only mark retransmissions.
  dl_mcs: [{measurement: CARR.PDSCHMCSDist, bins: {value: z, z: [0, 28]}}]
  ul_mcs: [{measurement: CARR.PUSCHMCSDist, bins: {value: z, z: [0, 28]}}]
  # The vendor chooses these bins. The default is the report index of TS 38.133, which has 1 dB steps up to 22 dB.
  power_headroom: [{measurement: L1M.PHR1, bins: {value: x, x: [0, 63]}, offset: -32.5}]
  dl_rlc_delay: [{measurement: DRB.RlcSduDelayDl, scale: 0.1}]
  ul_rlc_delay: [{measurement: DRB.RlcDelayUl, scale: 0.1}]
  dl_rlc_drop_rate: [{measurement: DRB.RlcPacketDropRateDl, scale: 0.000001}]
  dl_sinr: [{measurement: MR.NRScSSSINR, bins: {value: x, x: [0, 127]}, scale: 0.5, offset: -23.25}]
  dl_rsrp: [{measurement: L1M.SS-RSRP, bins: {value: x, x: [0, 126]}, offset: -156.5}]
  dl_pdcp_bitrate: [{measurement: DRB.PdcpSduVolumeDL, scale: 1000000, per_second: true}]
  ul_pdcp_bitrate: [{measurement: DRB.PdcpSduVolumeUL, scale: 1000000, per_second: true}]

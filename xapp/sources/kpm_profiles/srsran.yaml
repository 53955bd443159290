# srsRAN Project 24.10 and later, and its successor OCUDU.
# CQI, RSRP and RSRQ are left out on purpose. All three describe only the first UE, the others get stale values,
# and RSRP and RSRQ are really the PUSCH SNR: below 0 dB the node cuts off the whole message.
format: 1
extends: standard
recognised_by: [DRB.RlcSduTransmittedVolumeDL, DRB.RlcSduTransmittedVolumeUL, CQI, RSRP, RSRQ]
shortest_period_ms: 1000  # its du_report_period; a faster subscription repeats old values
filters_by_slice: false
feed: "srsRAN's JSON metrics (metrics.enable_json)"
throughput_needs: "metrics.layers.enable_rlc: true"
kpis:
  dl_rlc_drop_rate: [{measurement: DRB.RlcPacketDropRateDl, scale: 0.01}]

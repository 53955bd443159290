# The logs of genesys-neu/TRACTOR: srsRAN 4G on Colosseum. An idle UE reports zeros.
time: {column: Timestamp, unit: ms}
cell: {value: 1}
ue: RNTI
period: 0.25
kpis:
  cqi: {column: dl_cqi, missing: 0}
  dl_bitrate: {column: "tx_brate downlink [Mbps]", unit: Mbit/s}
  ul_bitrate: {column: "rx_brate uplink [Mbps]", unit: Mbit/s}
  dl_packet_rate: {column: tx_pkts downlink, unit: count}
  ul_packet_rate: {column: rx_pkts uplink, unit: count}
  dl_retx_rate: {column: "tx_errors downlink (%)", unit: "%", when: tx_pkts downlink}
  ul_retx_rate: {column: "rx_errors uplink (%)", unit: "%", when: rx_pkts uplink}
  dl_mcs: {column: dl_mcs, when: tx_pkts downlink}
  ul_mcs: {column: ul_mcs, when: rx_pkts uplink}
  pusch_snr: {column: ul_sinr, missing: 0}
  power_headroom: {column: phr, missing: 0, when: rx_pkts uplink}
  decoder_iterations: {column: ul_turbo_iters, when: rx_pkts uplink}

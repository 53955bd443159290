# The *_metrics.csv files of macclab-stevens/OTA-Radar-5G-Trials: an srsRAN scheduler log, as a table.
time: time
cell: ue_pci
ue: ue_rnti
period: 1
kpis:
  cqi: ue_cqi
  dl_bitrate: ue_dl_brate
  ul_bitrate: ue_ul_brate
  dl_packet_rate: {column: [ue_dl_nof_ok, ue_dl_nof_nok], unit: count}
  ul_packet_rate: {column: [ue_ul_nof_ok, ue_ul_nof_nok], unit: count}
  dl_retx_rate: {column: ue_dl_nof_nok, of: [ue_dl_nof_ok, ue_dl_nof_nok]}
  ul_retx_rate: {column: ue_ul_nof_nok, of: [ue_ul_nof_ok, ue_ul_nof_nok]}
  dl_mcs: {column: ue_dl_mcs, when: [ue_dl_nof_ok, ue_dl_nof_nok]}
  ul_mcs: {column: ue_ul_mcs, when: [ue_ul_nof_ok, ue_ul_nof_nok]}
  pusch_snr: ue_pusch_snr_db
  pusch_rsrp: ue_pusch_rsrp_db
  power_headroom: ue_last_phr

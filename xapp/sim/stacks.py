"""Which KPIs each RAN stack sends per UE."""

from xapp.kpi import KPI_NAMES

_RATES = ("dl_bitrate", "ul_bitrate")
_MAC = (*_RATES, "dl_packet_rate", "ul_packet_rate", "dl_retx_rate", "ul_retx_rate", "cqi", "dl_mcs", "ul_mcs")
_KPM = (*_RATES, "dl_prb_use", "ul_prb_use", "dl_rlc_delay")

STACKS: dict[str, tuple[str, ...]] = {
    "all": KPI_NAMES,
    # The 14 of Wang et al., arXiv:2311.17097.
    "amarisoft": (*_MAC, "pusch_snr", "power_headroom", "epre", "ul_path_loss", "decoder_iterations"),
    "srsran": (*_MAC, "pusch_snr", "power_headroom", "pusch_rsrp"),
    "srsran_2023": (*_MAC, "pusch_snr"),
    "srsran_4g": (*_MAC, "pusch_snr", "power_headroom", "decoder_iterations"),
    "oai": (*_MAC, "pusch_snr", "power_headroom", "dl_rsrp"),
    "srsran_kpm": (*_KPM, "ul_rlc_delay", "dl_rlc_drop_rate"),
    "oai_kpm": (*_KPM, "dl_pdcp_bitrate", "ul_pdcp_bitrate"),
    "phone": (*_RATES, "cqi", "dl_rsrp", "dl_sinr"),
}

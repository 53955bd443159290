"""Which jammers a set of KPIs can reveal."""

from collections.abc import Set

_QUALITY = {
    "downlink": {"cqi", "dl_mcs", "dl_retx_rate", "dl_sinr"},
    "uplink": {"pusch_snr", "ul_mcs", "ul_retx_rate", "decoder_iterations"},
}
_PREFIX = {"downlink": "dl", "uplink": "ul"}
_STRENGTH = {"dl_rsrp", "ul_path_loss", "epre", "pusch_rsrp", "power_headroom"}


def is_limited(kpis: Set[str]) -> bool:
    """True unless some KPI shows the radio quality of each link."""
    return any(quality.isdisjoint(kpis) for quality in _QUALITY.values())


def blind_spots(kpis: Set[str]) -> list[str]:
    spots = []
    for link, quality in _QUALITY.items():
        if not quality.isdisjoint(kpis):
            continue
        prefix, needed = _PREFIX[link], ", ".join(sorted(quality))
        if f"{prefix}_prb_use" in kpis and not {f"{prefix}_bitrate", f"{prefix}_pdcp_bitrate"}.isdisjoint(kpis):
            spots.append(f"Jamming of the {link} shows only while UEs have traffic to carry: none of {needed} arrives.")
        else:
            spots.append(f"Jamming of the {link} shows only if it drops UEs: none of {needed} arrives.")
    if spots:
        spots[-1] += " The gNB's own metrics feed carries them: add it under `feeds`."
    if not _QUALITY["downlink"].isdisjoint(kpis) and not {"cqi", "dl_mcs"} <= kpis:
        spots.append("Control channel jamming cannot be told from data channel jamming without both cqi and dl_mcs.")
    if _STRENGTH.isdisjoint(kpis):
        spots.append("With one UE, a fade cannot be told from a jammer: no KPI shows signal strength.")
    return spots

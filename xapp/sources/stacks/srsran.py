"""srsRAN Project and OCUDU: JSON metrics in both layouts, and the console trace, which srsRAN 4G's eNB shares."""

import re
from collections.abc import Mapping
from typing import Any

from xapp.kpi import Rat
from xapp.sources.console import ConsoleStack
from xapp.sources.fields import fields_of
from xapp.sources.messages import EMPTY_CELLS, JsonStack, Message, Ue
from xapp.sources.rows import ONLY_CELL

DL_BLOCKS = ["dl_nof_ok", "dl_nof_nok"]
UL_BLOCKS = ["ul_nof_ok", "ul_nof_nok"]
CLAMPED = [-99.9, -99.9000015258789]  # minus infinity, as a double and as a float

FIELDS = fields_of(
    dl_bitrate="dl_brate",  # bit/s, though the OCUDU manual says kbit/s
    ul_bitrate="ul_brate",
    dl_packet_rate={"column": DL_BLOCKS, "unit": "count"},
    ul_packet_rate={"column": UL_BLOCKS, "unit": "count"},
    dl_retx_rate={"column": "dl_nof_nok", "of": DL_BLOCKS},
    ul_retx_rate={"column": "ul_nof_nok", "of": UL_BLOCKS},
    cqi={"column": "cqi", "missing": -1},
    dl_mcs={"column": "dl_mcs", "when": DL_BLOCKS},
    ul_mcs={"column": "ul_mcs", "when": UL_BLOCKS},
    pusch_snr={"column": "pusch_snr_db", "missing": [0, *CLAMPED]},
    pusch_rsrp={"column": "pusch_rsrp_db", "missing": [0, *CLAMPED]},
    power_headroom={"column": "last_phr", "missing": 0},
)


def rnti_name(rnti: Any) -> str:
    """In hexadecimal, as the stack's console and logs show it."""
    return f"{int(rnti):x}"


def _cells(message: Message) -> dict[str, list[Ue]] | None:
    if not message.keys() & {"cells", "ue_list", "cell_metrics"}:
        return None
    cells: dict[str, list[Ue]] = {}
    for report in message.get("cells", [message]) or ():
        pci = (report.get("cell_metrics") or {}).get("pci")
        if pci is not None or not report.get("ue_list"):
            cells.setdefault(EMPTY_CELLS if pci is None else str(int(pci)), [])
        for entry in report.get("ue_list") or ():
            raw = entry.get("ue_container", entry)
            cells.setdefault(str(int(raw.get("pci", pci))), []).append(Ue(rnti_name(raw["rnti"]), Rat.NR, raw))
    return cells


def _identify(words: Mapping[str, str]) -> tuple[str, str, Rat]:
    cell = str(int(words["pci"])) if "pci" in words else ONLY_CELL
    rat = {"lte": Rat.LTE, "nr": Rat.NR}.get(words.get("rat", "").lower(), Rat.UNKNOWN)
    if "rat" not in words:
        rat = Rat.NR if "pci" in words else Rat.LTE
    elif "pci" not in words:
        cell = rat.name.lower()
    return cell, rnti_name(int(words["rnti"], 16)), rat


JSON = JsonStack(FIELDS, _cells, time_keys=("timestamp",))

CONSOLE = ConsoleStack(
    header=re.compile(r"\b(?:rat\s{1,9})?(?:pci\s{1,9})?rnti[\s|]+cqi\s+ri\s+mcs\s+brate\s+ok\s+nok\b", re.IGNORECASE),
    names={
        "mcs": ("dl_mcs", "ul_mcs"),
        "brate": ("dl_brate", "ul_brate"),
        "ok": ("dl_nof_ok", "ul_nof_ok"),
        "nok": ("dl_nof_nok", "ul_nof_nok"),
        "pusch": ("pusch_snr_db",),
        "snr": ("pusch_snr_db",),
        "rsrp": ("pusch_rsrp_db",),
        "phr": ("last_phr",),
    },
    # The console says `n/a` where the JSON says 0, so its zeros are measurements.
    fields=FIELDS
    | fields_of(
        pusch_snr={"column": "pusch_snr_db", "missing": CLAMPED, "when": UL_BLOCKS},
        pusch_rsrp={"column": "pusch_rsrp_db", "missing": CLAMPED, "when": UL_BLOCKS},
        power_headroom="last_phr",
    ),
    identify=_identify,
)

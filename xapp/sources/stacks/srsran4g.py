"""srsRAN 4G: the eNB's JSON report, and the console trace of srsUE."""

import re
from collections.abc import Mapping

from xapp.kpi import Rat
from xapp.sources.console import ConsoleStack
from xapp.sources.fields import fields_of
from xapp.sources.messages import JsonStack, Message, Ue
from xapp.sources.rows import ONLY_UE
from xapp.sources.stacks.srsran import rnti_name

NO_CQI = [0, 0.1, 0.10000000149011612]  # the report raises 0 to 0.1
# A field that the eNB did not measure is written as 0. A link whose blocks all fail has errors, but no bitrate.
DL_ACTIVE = ["dl_bitrate", "dl_bler"]
UL_ACTIVE = ["ul_bitrate", "ul_bler"]

FIELDS = fields_of(
    dl_bitrate="dl_bitrate",
    ul_bitrate="ul_bitrate",
    dl_retx_rate={"column": "dl_bler", "unit": "%", "when": DL_ACTIVE},
    ul_retx_rate={"column": "ul_bler", "unit": "%", "when": UL_ACTIVE},
    cqi={"column": "dl_cqi", "missing": NO_CQI},
    dl_mcs={"column": "dl_mcs", "when": DL_ACTIVE},
    ul_mcs={"column": "ul_mcs", "when": UL_ACTIVE},
    pusch_snr={"column": "ul_snr", "missing": 0},
    pusch_rsrp={"column": "ul_pusch_rssi", "missing": 0},
    power_headroom={"column": "ul_phr", "missing": 0},
)


def _cells(message: Message) -> dict[str, list[Ue]] | None:
    if "cell_list" not in message:
        return None
    cells = {}
    for entry in message["cell_list"] or ():
        cell = entry["cell_container"]
        ues = (each["ue_container"] for each in cell.get("ue_list") or ())
        name = str(int(cell.get("pci", cell.get("carrier_id"))))
        cells[name] = [Ue(rnti_name(raw["ue_rnti"]), Rat.LTE, raw) for raw in ues]
    return cells


def _identify(words: Mapping[str, str]) -> tuple[str, str, Rat]:
    return str(int(words["pci"])), ONLY_UE, Rat.NR if words.get("rat") == "nr" else Rat.LTE


JSON = JsonStack(FIELDS, _cells, time_keys=("timestamp",))

UE_CONSOLE = ConsoleStack(
    header=re.compile(r"\b(?:(?:rat|cc)\s{1,9})?pci\s+rsrp\s+pl\s+cfo\b", re.IGNORECASE),
    names={"mcs": ("dl_mcs", "ul_mcs"), "brate": ("dl_bitrate", "ul_bitrate"), "bler": ("dl_bler", "ul_bler")},
    fields={kpi: field for kpi, field in FIELDS.items() if kpi.startswith(("dl_", "ul_"))}
    | fields_of(
        dl_rsrp={"column": "rsrp", "missing": 0},
        dl_sinr={"column": "snr", "missing": 0},
        ul_path_loss={"column": "pl", "missing": 0},
    ),
    identify=_identify,
)

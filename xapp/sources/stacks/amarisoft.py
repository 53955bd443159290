"""Amarisoft: replies to `ue_get`, the same flattened into a table, and the console's `t` trace."""

import re
from collections.abc import Mapping

from xapp.kpi import Rat
from xapp.sources.column_map import ColumnMap, TextEntry, TimeEntry, column_key
from xapp.sources.console import ConsoleStack
from xapp.sources.fields import fields_of
from xapp.sources.messages import EMPTY_CELLS, JsonStack, Message, Ue

DL_BLOCKS = ["dl_tx", "dl_retx"]
UL_BLOCKS = ["ul_tx", "ul_retx"]
UE_KEYS = {"ran_ue_id": Rat.NR, "enb_ue_id": Rat.LTE, "ue_id": Rat.UNKNOWN, "rnti": Rat.UNKNOWN}
TIME_KEYS = ("utc", "timestamp", "time")
_ZERO = re.compile(r"0([.,]0*)?")

FIELDS = fields_of(
    dl_bitrate="dl_bitrate",
    ul_bitrate="ul_bitrate",
    dl_packet_rate={"column": DL_BLOCKS, "unit": "count"},
    ul_packet_rate={"column": UL_BLOCKS, "unit": "count"},
    dl_retx_rate={"column": "dl_retx", "of": DL_BLOCKS},
    ul_retx_rate={"column": "ul_retx", "of": UL_BLOCKS},
    cqi="cqi",
    dl_mcs={"column": "dl_mcs", "when": DL_BLOCKS},
    ul_mcs={"column": "ul_mcs", "when": UL_BLOCKS},
    # These are the last value received, and go on being repeated while the UE sends nothing.
    pusch_snr={"column": "pusch_snr", "when": UL_BLOCKS},
    epre={"column": "epre", "when": UL_BLOCKS},
    power_headroom={"column": "ul_phr", "when": UL_BLOCKS},
    ul_path_loss={"column": "ul_path_loss", "when": UL_BLOCKS},
    decoder_iterations={"column": "turbo_decoder_avg", "when": UL_BLOCKS},
)


def _cells(message: Message) -> dict[str, list[Ue]] | None:
    if "ue_list" not in message:
        return None
    cells: dict[str, list[Ue]] = {EMPTY_CELLS: []}
    for ue in message["ue_list"] or ():
        key = next((key for key in UE_KEYS if key in ue), "ran_ue_id")
        for raw in ue.get("cells") or ():
            cells.setdefault(str(int(raw["cell_id"])), []).append(Ue(str(int(ue[key])), UE_KEYS[key], raw))
    return cells


def _identify(words: Mapping[str, str]) -> tuple[str, str, Rat]:
    return str(int(words["cl"], 16)), str(int(words["ue_id"])), Rat.UNKNOWN


def table_map(header: list[str]) -> ColumnMap | None:
    names = set(map(column_key, header))
    time, ue = (next((key for key in keys if key in names), None) for keys in (TIME_KEYS, UE_KEYS))
    if not (time and ue and names >= {*DL_BLOCKS, *UL_BLOCKS}):
        return None
    cell = TextEntry(column="cell_id") if "cell_id" in names else None
    rat = TextEntry(value=UE_KEYS[ue].name) if UE_KEYS[ue] else None
    return ColumnMap(time=TimeEntry(column=time), cell=cell, ue=TextEntry(column=ue), rat=rat, kpis=FIELDS).within(
        header
    )


def mend_row(header: list[str], cells: list[str]) -> list[str]:
    """A flattened reply leaves out the fields of an idle link, which moves all later cells to the left."""
    names = list(map(column_key, header))
    always = max(map(names.index, (*DL_BLOCKS, *UL_BLOCKS))) + 1
    if len(cells) < always:
        return cells
    row = dict(zip(names, cells[:always], strict=False))
    idle_down, idle_up = (all(_ZERO.fullmatch(row[name]) for name in blocks) for blocks in (DL_BLOCKS, UL_BLOCKS))
    decoder = {name for name in names if name.startswith("turbo_decoder") and idle_up}
    ul_mcs, dl_mcs = {"ul_mcs"} if idle_up else set(), {"dl_mcs"} if idle_down else set()
    for absent in (dl_mcs, decoder | dl_mcs, decoder | ul_mcs | dl_mcs):
        present = [name for name in names if name not in absent]
        if len(present) == len(cells):
            row = dict(zip(present, cells, strict=True))
    return [row.get(name, "") for name in names]


JSON = JsonStack(FIELDS, _cells, TIME_KEYS)

CONSOLE = ConsoleStack(
    header=re.compile(r"\bUE_ID\s+CL\s+RNTI\s+C\s+cqi\s+ri\s+mcs\s+retx\s+txok\b", re.IGNORECASE),
    names={
        "mcs": ("dl_mcs", "ul_mcs"),
        "brate": ("dl_bitrate", "ul_bitrate"),
        "retx": ("dl_retx", "ul_retx"),
        "txok": ("dl_tx",),
        "rxko": ("ul_retx",),
        "rxok": ("ul_tx",),
        "snr": ("pusch_snr",),
        "#its": ("turbo_decoder_avg",),
        "turbo": ("turbo_decoder_avg",),
        "phr": ("ul_phr",),
        "pl": ("ul_path_loss",),
    },
    fields=FIELDS,
    identify=_identify,
    idle=dict.fromkeys(("dl_bitrate", "ul_bitrate", *DL_BLOCKS, *UL_BLOCKS), 0.0),
)

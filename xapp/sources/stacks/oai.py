"""OpenAirInterface's MAC statistics, from `nrMAC_stats.log` or the gNB's console.

The layout keeps changing, so fields are found by keyword. Block and byte counters are running totals: a report is
the difference from the UE's previous snapshot, and has no counts if there is none or the totals were reset.
"""

import math
import re
from collections.abc import Iterable, Iterator

from xapp.kpi import Rat, Reports
from xapp.sources.fields import fields_of
from xapp.sources.input_file import InputFile
from xapp.sources.options import ReadOptions
from xapp.sources.rows import Rows
from xapp.sources.samples import BATCH_ROWS, Samples
from xapp.sources.terminal import shown_lines

FIRST_CELL = "0"  # the statistics number the cells and never give their PCI
FRAME_S, FRAME_COUNT = 0.01, 1024
MAX_LINE_CHARS = 1_000

FIELDS = fields_of(
    dl_bitrate="dl_bitrate",
    ul_bitrate="ul_bitrate",
    dl_packet_rate={"column": "dl_blocks", "unit": "count"},
    ul_packet_rate={"column": "ul_blocks", "unit": "count"},
    dl_retx_rate={"column": "dl_failed", "of": "dl_blocks"},
    ul_retx_rate={"column": "ul_failed", "of": "ul_blocks"},
    # Levels are the last ones seen, and go on being repeated while nothing is scheduled or the UE is lost.
    cqi={"column": "cqi", "when": "in_sync"},
    dl_mcs={"column": "dl_mcs", "when": "dl_blocks"},
    ul_mcs={"column": "ul_mcs", "when": "ul_blocks"},
    pusch_snr={"column": "snr", "when": "ul_blocks"},
    pusch_rsrp={"column": "rssi", "when": "ul_blocks", "missing": 0},
    power_headroom={"column": "ph", "when": "in_sync"},
    dl_rsrp={"column": "rsrp", "when": "in_sync", "missing": 0},
    dl_sinr={"column": "sinr", "when": "in_sync"},
)

MARKER = re.compile(r"\bUE [0-9a-f]{4}: dlsch_rounds|\bUE RNTI [0-9a-f]{4} ")
_UE = re.compile(r"\bUE (RNTI )?([0-9a-f]{4})\b")
_CELL = re.compile(r"=== Cell (\d{1,5}) ===")
_FRAME = re.compile(r"\bFrame\.Slot (\d{1,4})\.")
_ROUNDS = re.compile(r"\b([du]l)sch_rounds (\d{1,20}(?:/\d{1,20})*)")
_NUMBER = r"(-?\d+(?:\.-?\d+)?)"  # some builds print -3.5 as -3.-5
_ANY_LINE = {
    "ph": rf"\bPH {_NUMBER} dB",
    "rsrp": rf"average RSRP {_NUMBER}",
    "sinr": rf"average SINR {_NUMBER}",
    "cqi": rf"\bCQI {_NUMBER}",
    "dl_bytes": rf"(?:MAC: +TX +|dlsch_total_bytes ){_NUMBER}",
    "ul_bytes": rf"(?:MAC: +TX +\d+ RX +|ulsch_total_bytes_received ){_NUMBER}",
    "dl_goodput": rf"goodput DL +{_NUMBER}",
    "ul_goodput": rf"goodput DL +[\d.]+ UL +{_NUMBER}",
}
_ROUNDS_LINE = {
    link: {
        f"{link}_errors": rf"sch_errors {_NUMBER}",
        f"{link}_mcs": rf"\bMCS (?:\(\d\) )?{_NUMBER}",
        f"{link}_goodput": rf"goodput {_NUMBER}",
    }
    for link in ("dl", "ul")
}
_ROUNDS_LINE["ul"] |= {"snr": rf"\bSNR {_NUMBER}", "rssi": rf"\bRSSI {_NUMBER}"}

Totals = dict[str, float]
Snapshot = dict[str, dict[str, Totals]]  # by cell, then UE


def _totals_in(line: str) -> Totals:
    totals, patterns = {}, _ANY_LINE
    if rounds := _ROUNDS.search(line):
        first, *later = map(float, rounds[2].split("/"))
        totals = {f"{rounds[1]}_first": first, f"{rounds[1]}_later": sum(later)}
        patterns = _ROUNDS_LINE[rounds[1]]
    for name, pattern in patterns.items():
        if found := re.search(pattern, line, re.ASCII):
            totals[name] = float(found[1].replace(".-", "."))
    return totals


def snapshots(lines: Iterable[str]) -> Iterator[tuple[Snapshot, int | None]]:
    """Each snapshot with its frame number, which only the console gives."""
    snapshot: Snapshot = {}
    cell, frame = FIRST_CELL, None
    for line in lines:
        if len(line) > MAX_LINE_CHARS or not line.endswith(("\n", "\r")):
            continue
        new_frame, new_cell, ue = _FRAME.search(line), _CELL.search(line), _UE.search(line)
        opens_ue = ue and ue[1] and " PH " in line
        if new_frame or (new_cell and new_cell[1] in snapshot) or (ue and opens_ue and ue[2] in snapshot.get(cell, ())):
            if snapshot or frame is not None:
                yield snapshot, frame
            snapshot, frame = {}, int(new_frame[1]) if new_frame else None
        if new_cell:
            cell = new_cell[1]
            snapshot[cell] = {}
        elif ue and opens_ue:
            snapshot.setdefault(cell, {})[ue[2]] = {"in_sync": "out-of-sync" not in line, **_totals_in(line)}
        elif ue and (totals := snapshot.get(cell, {}).get(ue[2])):
            totals |= _totals_in(line) | totals
    if snapshot or frame is not None:
        yield snapshot, frame


def current_snapshot(text: str) -> Snapshot:
    """Older builds rewrite the file without truncating it. What follows a cell's blank line may be left over."""
    lines, wanted = [], True
    for line in text.splitlines(keepends=True):
        wanted = bool(_CELL.search(line)) or (wanted and bool(line.strip()))
        lines += [line] * wanted
    return next(snapshots(lines), ({}, None))[0]


class StatsDecoder:
    def __init__(self) -> None:
        self._previous: Snapshot = {}
        self.samples = Samples(FIELDS)

    def add(self, snapshot: Snapshot, time: float, elapsed_s: float) -> None:
        snapshot = {cell: {} for cell in self._previous or snapshot or [FIRST_CELL]} | snapshot
        for cell, ues in snapshot.items():
            for ue, totals in ues.items():
                before = self._previous.get(cell, {}).get(ue, {})
                raw = totals | _since(before, totals, "dl", elapsed_s) | _since(before, totals, "ul", elapsed_s)
                self.samples.add(time, cell, ue, Rat.NR, elapsed_s, raw)
            if not ues:
                self.samples.add_heartbeat(time, cell)
        self._previous = snapshot

    def decode(self, text: str, now: float, elapsed_s: float) -> Reports:
        self.add(current_snapshot(text), now, elapsed_s)
        return self.samples.take()


def _since(before: Totals, now: Totals, link: str, elapsed_s: float) -> Totals:
    first, later, errors, sent = (
        now.get(f"{link}_{name}", math.nan) - before.get(f"{link}_{name}", math.nan)
        for name in ("first", "later", "errors", "bytes")
    )
    if any(step < 0 for step in (first, later, errors, sent)):
        return {}
    bitrate = now.get(f"{link}_goodput", math.nan) * 1e6 if math.isnan(sent) else 8 * sent / elapsed_s
    # Each failure but the last round's causes a retransmission. The two may fall in different periods.
    failed = min(later + errors, first + later)
    return {f"{link}_blocks": first + later, f"{link}_failed": failed, f"{link}_bitrate": bitrate}


def read_stats(file: InputFile, options: ReadOptions) -> Iterator[Rows]:
    decoder, time, last_frame = StatsDecoder(), 0.0, None
    for count, (snapshot, frame) in enumerate(snapshots(shown_lines(file.lines()))):
        if frame is None:
            elapsed_s = file.notes.period(options.period_s, "OAI's statistics have no times")
        else:
            elapsed_s = ((frame - (last_frame or 0)) % FRAME_COUNT or FRAME_COUNT) * FRAME_S
        time, last_frame = round(time + elapsed_s, 6) if count else 0.0, frame
        decoder.add(snapshot, time, elapsed_s)
        if len(decoder.samples) >= BATCH_ROWS:
            yield Rows(decoder.samples.take())
    yield Rows(decoder.samples.take())

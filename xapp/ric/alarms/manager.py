"""The RIC's alarm manager, over REST.

It answers 200 to whatever it drops, and forgets our definitions when it restarts, after which it drops our raises and
clears alike. So each delivery defines what is missing, sends only what differs, and reads the result back.
"""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from xapp.ric.alarms.notice import AlarmKind
from xapp.ric.alarms.settings import AlarmSettings
from xapp.ric.http import Peer, PeerError

SYNC = "sync"  # not a notification: the list of every alarm that should be active
MANAGED_OBJECT = "RIC"

Notice = dict[str, Any]


@dataclass(frozen=True)
class _Alarm:
    managedObjectId: str
    applicationId: str
    specificProblem: int
    perceivedSeverity: str
    identifyingInfo: str
    additionalInfo: str


@dataclass(frozen=True)
class _Defined:
    alarmId: int
    alarmText: str


# Go writes an empty list as null.
_ALARMS: TypeAdapter[list[_Alarm] | None] = TypeAdapter(list[_Alarm] | None)
_DEFINED = TypeAdapter(dict[str, list[_Defined] | None])


class Definition(NamedTuple):
    text: str
    instructions: str


# In the order of their ids.
DEFINITIONS: dict[AlarmKind, Definition] = {
    "jamming": Definition("JAMMING DETECTED", "Open the incident in jamwatch for its cause and the next check."),
    "outage": Definition("ACTIVE UES LOST", "Check the cell's radio unit and core link; a strong jammer can do this."),
    "no_data": Definition("NO KPI DATA", "Check the node's E2 connection or metrics feed with jamwatch doctor."),
    "degradation": Definition("RADIO LINK DEGRADED", "Open the incident in jamwatch for its likeliest cause."),
    "platform": Definition("NO KPI DATA FROM ANY CELL", "Check the E2 termination, submgr and rtmgr."),
}


class AlarmManager:
    def __init__(self, settings: AlarmSettings, application: str) -> None:
        self._application = application
        self._ids = {kind: settings.first_id + offset for offset, kind in enumerate(DEFINITIONS)}
        self._peer = Peer("the alarm manager", f"{settings.url.rstrip('/')}/ric/v1")

    def deliver(self, notice: Notice) -> None:
        """Raises unless the manager ends up as the notice says. Repeating a delivery changes nothing."""
        self._define()
        active = self._active()
        if notice["type"] == SYNC:
            wanted = dict.fromkeys(active) | {each["alarm"]: each for each in notice["active"]}
        else:
            wanted = {notice["alarm"]: None if notice["type"] == "cleared" else notice}
        changed = [self._align(active.get(alarm_id), each, notice["at"]) for alarm_id, each in wanted.items()]
        if any(changed):
            active = self._active()
            if ignored := [alarm_id for alarm_id, each in wanted.items() if (alarm_id in active) != bool(each)]:
                raise PeerError(f"the alarm manager ignored our change to {ignored[0]}")

    def close(self) -> None:
        self._peer.close()

    def _align(self, held: _Alarm | None, notice: Notice | None, at: float) -> bool:
        if notice is None:
            if held:
                self._send("DELETE", "CLEAR", held, at)
            return bool(held)
        alarm = _Alarm(
            managedObjectId=MANAGED_OBJECT,
            applicationId=self._application,
            specificProblem=self._ids[notice["kind"]],
            perceivedSeverity=notice["severity"],
            identifyingInfo=notice["alarm"],
            additionalInfo=f"{notice['summary']} [{notice['id']}]",
        )
        if held and held.perceivedSeverity == notice["severity"]:
            if not notice["announce_again"] or held.additionalInfo == alarm.additionalInfo:
                return False
            self._send("DELETE", "CLEAR", held, at)  # a second raise alone would be dropped as a duplicate
        self._send("POST", "RAISE", alarm, notice["at"])
        return True

    def _send(self, method: str, action: str, alarm: _Alarm, at: float) -> None:
        deed = {"AlarmAction": action, "AlarmTime": round(at * 1e3) * 1_000_000}
        self._call(method, "/alarms", asdict(alarm) | deed)

    def _call(self, method: str, path: str, body: dict[str, Any]) -> None:
        answer = self._peer.call(method, path, body)
        if not answer.is_success:
            raise self._peer.refusal(answer)

    def _active(self) -> dict[str, _Alarm]:
        ours = [it for it in self._peer.get("/alarms/active", _ALARMS) or [] if it.applicationId == self._application]
        return {it.identifyingInfo: it for it in ours if it.specificProblem in self._ids.values()}

    def _define(self) -> None:
        known = self._peer.get("/alarms/define", _DEFINED).get("alarmdefinitions") or []
        texts = {definition.alarmId: definition.alarmText for definition in known}
        missing = []
        for kind, (text, instructions) in DEFINITIONS.items():
            alarm_id = self._ids[kind]
            if alarm_id not in texts:
                fields = {"alarmText": text, "eventType": "communication", "operationInstructions": instructions}
                missing.append({"alarmId": alarm_id, **fields, "raiseDelay": 0, "clearDelay": 0, "timeToLive": 0})
            elif texts[alarm_id] != text:
                raise PeerError(f"alarm id {alarm_id} already means {texts[alarm_id]!r}: set ric.alarms.first_id")
        if missing:
            self._call("POST", "/alarms/define", {"alarmdefinitions": missing})

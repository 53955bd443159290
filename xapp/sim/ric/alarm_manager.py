"""A stand-in alarm manager. Like the real one, it answers 200 to an alarm that it drops."""

import threading
from http import HTTPStatus
from typing import Any

from xapp.sim.ric.http import Answer, JsonServer, Request

IDENTITY = ("managedObjectId", "applicationId", "specificProblem", "identifyingInfo")
FIELD_TYPES = {
    **dict.fromkeys(("managedObjectId", "applicationId", "perceivedSeverity", "AlarmAction"), str),
    **dict.fromkeys(("identifyingInfo", "additionalInfo"), str),
    **dict.fromkeys(("specificProblem", "AlarmTime"), int),
}
SEVERITIES = {"CRITICAL", "MAJOR", "MINOR", "WARNING", "CLEARED", "UNSPECIFIED", "DEFAULT"}
YEAR_2001_NS = 10**18  # anything earlier was sent in the wrong unit


class AlarmManager:
    def __init__(self) -> None:
        self.definitions: dict[int, dict[str, Any]] = {}
        self.active: list[dict[str, Any]] = []
        self.history: list[dict[str, Any]] = []
        self.faults: list[str] = []
        self._lock = threading.Lock()
        self._server = JsonServer(
            {
                ("POST", "/ric/v1/alarms"): self._act,
                ("DELETE", "/ric/v1/alarms"): self._act,
                ("GET", "/ric/v1/alarms/active"): lambda _: (HTTPStatus.OK, list(self.active)),
                ("GET", "/ric/v1/alarms/history"): lambda _: (HTTPStatus.OK, list(self.history)),
                ("POST", "/ric/v1/alarms/define"): self._define,
                ("GET", "/ric/v1/alarms/define"): self._definitions,
            }
        )

    @property
    def url(self) -> str:
        return self._server.url

    def start(self) -> None:
        self._server.start()

    def stop(self) -> None:
        """Alarms are on its volume and stay. Definitions are only in memory."""
        self._server.stop()
        self.definitions = {}

    def _definitions(self, _: Request) -> Answer:
        return HTTPStatus.OK, {"alarmdefinitions": list(self.definitions.values()) or None}

    def _define(self, request: Request) -> Answer:
        match request.json:
            case {"alarmdefinitions": list(definitions)} if all(type(it.get("alarmId")) is int for it in definitions):
                for definition in definitions:
                    self.definitions.setdefault(definition["alarmId"], definition)
                return HTTPStatus.OK, None
        return HTTPStatus.BAD_REQUEST, {"error": "Invalid data in request body."}

    def _act(self, request: Request) -> Answer:
        """`AlarmAction` decides, not the HTTP method."""
        sent = request.json
        if not (
            isinstance(sent, dict)
            and all(type(sent.get(name)) is kind for name, kind in FIELD_TYPES.items())
            and sent["perceivedSeverity"] in SEVERITIES
            and sent["AlarmTime"] > YEAR_2001_NS
        ):
            self.faults.append(f"the alarm manager would drop or misread {request.body[:200]!r}")
        elif definition := self.definitions.get(sent["specificProblem"]):
            with self._lock:
                self._record({name: sent[name] for name in FIELD_TYPES} | {"alarmText": definition["alarmText"]})
        return HTTPStatus.OK, None

    def _record(self, alarm: dict[str, Any]) -> None:
        same = next((held for held in self.active if all(held[name] == alarm[name] for name in IDENTITY)), None)
        others = [held for held in self.active if held is not same]
        if alarm["AlarmAction"] == "RAISE" and not (same and same["perceivedSeverity"] == alarm["perceivedSeverity"]):
            self.history.append(alarm)
            self.active = [*others, alarm]
        elif alarm["AlarmAction"] == "CLEAR" and same:
            self.history.append(alarm)
            self.active = others

"""Prints what the demo does, and what the service makes of it."""

from collections import deque

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from xapp.detect.incident import Event
from xapp.service.assembly import Service
from xapp.sim.ric.platform import StandInRic

INDENT = 17
STYLES = {"jamming": "bold red", "outage": "bold red", "degradation": "yellow", "no_data": "yellow"}


class Narrator:
    def __init__(self, console: Console, service: Service, ric: StandInRic) -> None:
        self._console, self._hub, self._ric = console, service.hub, ric
        self._began_at = service.hub.now()
        self._events: deque[Event] = deque()
        self._alarms_told = 0
        service.hub.listen(self._events.append)

    def say(self, who: str, text: str, style: str = "", at: float | None = None) -> None:
        minutes, seconds = divmod(round((at or self._hub.now()) - self._began_at), 60)
        table = Table.grid()
        table.add_column(width=INDENT, style="dim")
        table.add_row(f"{minutes:2}:{seconds:02}  {who}", Text(text, style))
        self._console.print(table)

    def catch_up(self) -> None:
        self._hub.flush()
        while self._events:
            self._tell(self._events.popleft())
        for alarm in self._ric.alarms.history[self._alarms_told :]:
            self._alarms_told += 1
            raised = alarm["AlarmAction"] == "RAISE"
            what = f"holds a {alarm['perceivedSeverity']} alarm" if raised else "has cleared the alarm"
            self.say("RIC", f"The alarm manager {what} {alarm['specificProblem']}.", "magenta")

    def _tell(self, event: Event) -> None:
        incident, explanation = event.incident, event.incident.explanation
        headline = f"{incident.kind} on {incident.cell}"
        if event.type == "closed":
            self.say("jamwatch", f"{headline} is over. {incident.history[-1].note}", "green", event.at)
        elif event.type != "updated":
            self.say("jamwatch", f"{headline} {event.type}.", STYLES[incident.kind], event.at)
            advice = f"{explanation.summary}\nNext: {explanation.next_check}"
            self._console.print(Padding(Text(advice), (0, 0, 0, INDENT), expand=False))

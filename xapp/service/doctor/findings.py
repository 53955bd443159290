"""What the doctor found out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

# In the order of the data's way, so that the first broken one is the cause rather than a consequence.
LINKS = (
    "settings",
    "model",
    "node",
    "subscription",
    "route",
    "decoding",
    "feed",
    "watchdog",
    "store",
    "cell",
    "values",
)

State = Literal["ok", "broken", "note", "unchecked"]


@dataclass(frozen=True)
class Finding:
    link: str
    state: State
    text: str


@dataclass
class Diagnosis:
    findings: list[Finding] = field(default_factory=list)
    kpis: dict[str, set[str]] = field(default_factory=dict)  # by cell

    def add(self, link: str, state: State, text: str) -> None:
        self.findings.append(Finding(link, state, text))

    def judge(self, link: str, problems: Iterable[str | None], otherwise: str | None) -> None:
        """The link is broken by each problem. If there is none it is well, as `otherwise` says."""
        found = list(filter(None, problems))
        for problem in found:
            self.add(link, "broken", problem)
        if otherwise and not found:
            self.add(link, "ok", otherwise)

    def in_order(self) -> list[Finding]:
        return sorted(self.findings, key=lambda each: LINKS.index(each.link) if each.link in LINKS else len(LINKS))

    def first_broken(self) -> Finding | None:
        return next((finding for finding in self.in_order() if finding.state == "broken"), None)

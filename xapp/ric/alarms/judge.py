"""Whether one incident is due for a notification, or held back by its cell's policy."""

from dataclasses import dataclass
from typing import NamedTuple

from xapp.ric.a1.policy import DEFAULT_POLICY_ID, Severity
from xapp.ric.a1.precedence import Rules
from xapp.ric.a1.report import SuppressionReason
from xapp.ric.a1.spans import span_of
from xapp.store import IncidentRecord


class Suppression(NamedTuple):
    policy: str
    reason: SuppressionReason


@dataclass(slots=True)
class Case:
    record: IncidentRecord
    due_since: float | None = None  # once due, a window that opens later does not take it back
    severity: Severity = "NONE"
    suppression: Suppression | None = None
    worsened: bool = False
    judged: bool = False

    @property
    def is_open(self) -> bool:
        return self.record.closed_at is None

    @property
    def is_silence(self) -> bool:
        return self.record.kind == "no_data"

    def showed_until(self, now: float) -> float:
        return span_of(self.record, now)[1]

    def judge(self, rules: Rules, now: float, *, worth_telling: bool) -> None:
        """A silence that is too brief is not `worth_telling`, which is no policy's doing."""
        record, at = self.record, self.showed_until(now)
        self.severity, severity_policy = rules.severity(record.kind)
        self.suppression, self.judged = None, True
        if self.severity == "NONE":
            self.due_since = None
            if record.kind != "degradation" or severity_policy != DEFAULT_POLICY_ID:
                self.suppression = Suppression(severity_policy, "severity")
        elif self.due_since is None and worth_telling:
            if policy := rules.maintenance(at):
                self.suppression = Suppression(policy, "maintenance")
            elif at - record.onset_at < rules.min_duration.value:
                self.suppression = Suppression(rules.min_duration.policy, "min_duration")
            else:
                self.due_since = now

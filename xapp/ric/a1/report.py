"""A policy report, as it is served and stored. Times are in the report's zone; durations are summed over cells."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from xapp.detect.incident import Kind

SuppressionReason = Literal["min_duration", "maintenance", "severity"]


class Tally(BaseModel):
    covered_s: float = Field(0, description="Time for which the policy covered the cells.")
    jammed_s: float = Field(0, description="Of that, in a jamming incident that is not marked false.")
    outage_s: float = Field(0, description="In an outage that is not marked false.")
    blind_s: float = Field(0, description="With no data, or with jamwatch down.")
    downtime_s: float = Field(0, description="The part of `blind_s` in which jamwatch was down.")
    incidents: int = Field(0, description="Incidents that touch this time.")
    suppressed: int = Field(0, description="Of those, the ones that this policy kept from being notified.")
    marked_false: int = Field(0, description="Of those, the ones marked false.")
    false_alarm_budget: float = Field(0, description="False incidents that the budgets in force allowed in this time.")


class CellTally(Tally):
    cell: str
    node: str | None


class DayTally(Tally):
    day: date


class Override(BaseModel):
    term: str
    by: str = Field(description="The policy that took precedence.")
    cells: list[str]


class Enforcement(BaseModel):
    start: datetime
    end: datetime
    policy: dict[str, Any]
    cells: list[str]
    overridden: list[Override]


class ReportedIncident(BaseModel):
    id: str
    cell: str
    kind: Kind
    onset_at: datetime
    closed_at: datetime | None
    duration_s: float = Field(description="From its onset to its last bad report, within what this report covers.")
    cause: str | None = Field(description="The likeliest.")
    cause_probability: float | None
    summary: str
    verdict: Literal["true", "false"] | None
    suppressed_by: str | None
    suppressed_for: SuppressionReason | None


class PolicyReport(BaseModel):
    format: int = 1
    policy_id: str
    in_force: bool = Field(description="False once the policy is deleted.")
    timezone: str
    start: datetime
    end: datetime
    generated_at: datetime
    retention_days: float
    notes: list[str] = Field(description="Where the report covers less than was asked for, and why.")
    totals: Tally
    within_budget: bool
    kinds: dict[str, int] = Field(description="Incidents by kind.")
    causes: dict[str, int] = Field(description="Incidents by likeliest cause.")
    suppressions: dict[str, int] = Field(description="Incidents that this policy suppressed, by reason.")
    enforcement: list[Enforcement]
    cells: list[CellTally] = Field(description="The most jammed first.")
    days: list[DayTally]
    incidents: list[ReportedIncident] = Field(description="The newest first.")

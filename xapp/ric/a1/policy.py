"""The A1 policy type. `python -m xapp.ric.a1.policy` prints it as the mediator takes it."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

from xapp.ric.a1.period import DAY_S
from xapp.ric.a1.windows import SingleWindow, WeeklyWindow

POLICY_TYPE_ID = 20100
DEFAULT_POLICY_ID = "default"
LEAST_BUDGET, GREATEST_BUDGET = 1e-6, 1e4
MAX_NAMES = 2000
MAX_WINDOWS = 100

Severity = Literal["CRITICAL", "MAJOR", "MINOR", "WARNING", "NONE"]
Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=256)]], Field(min_length=1, max_length=MAX_NAMES)]
Budget = Annotated[float, Field(ge=LEAST_BUDGET, le=GREATEST_BUDGET)]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Scope(_Model):
    cells: Names | None = Field(default=None, description="Cells, by their exact names.")
    nodes: Names | None = Field(default=None, description="E2 nodes or feeds, by their exact names: all their cells.")


class Severities(_Model):
    jamming: Severity | None = Field(default=None, description="CRITICAL unless a policy says otherwise.")
    outage: Severity | None = Field(default=None, description="MAJOR unless a policy says otherwise.")
    no_data: Severity | None = Field(default=None, description="MINOR unless a policy says otherwise.")
    degradation: Severity | None = Field(default=None, description="NONE unless a policy says otherwise.")


class Terms(_Model):
    """What a policy can set. A term that it leaves out comes from the next policy in precedence."""

    false_alarms_per_week: Budget | None = Field(default=None, description="Nominal false-alarm budget of each cell.")
    site_false_alarms_per_week: Budget | None = Field(
        default=None, description="Nominal false-alarm budget of all the cells together, shared evenly among them."
    )
    min_duration_s: float | None = Field(
        default=None,
        ge=0,
        le=DAY_S,
        description="Notify only of an incident whose cause has lasted this long.",
    )
    severity: Severities = Field(
        default=Severities(), description="Alarm severity by kind. NONE sends no notification."
    )
    freeze_learning: bool | None = Field(default=None, description="Keep the baselines as they are.")
    maintenance_windows: list[SingleWindow | WeeklyWindow] = Field(
        default=[], max_length=MAX_WINDOWS, description="Times in which incidents are recorded but raise no alarm."
    )

    def body(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Policy(Terms):
    """How jamwatch watches some cells, and when it raises alarms for them."""

    scope: Scope = Field(default=Scope(), description="The cells that it governs. Left out: all of them.")
    priority: int = Field(
        default=0,
        ge=-1000,
        le=1000,
        description="Where policies overlap, the higher wins; if equal, the narrower scope.",
    )


class _Draft7(GenerateJsonSchema):
    """Optional terms are left out rather than null, and say nothing of a default that depends on other policies."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def policy_type() -> dict[str, Any]:
    schema = Policy.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_Draft7)
    schema["definitions"] = schema.pop("$defs")
    return {
        "name": "jamwatch",
        "description": "False-alarm budget, alarm rules and learning of the jamwatch jamming detector",
        "policy_type_id": POLICY_TYPE_ID,
        "create_schema": {"$schema": "http://json-schema.org/draft-07/schema#", **schema},
    }


if __name__ == "__main__":
    print(json.dumps(policy_type(), indent=2))

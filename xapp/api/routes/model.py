"""The model in use, and questions put to its Bayesian network."""

from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from xapp.api.backend import Service
from xapp.api.errors import Refusal
from xapp.api.pacing import CostlyRoute
from xapp.api.replies import json_reply
from xapp.api.routes.parameters import Name, Strict
from xapp.explain.what_if import Variable, WhatIf

if TYPE_CHECKING:
    from xapp.detect.model import Model

router = APIRouter(prefix="/v1", tags=["Model"], route_class=CostlyRoute)


class Question(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"evidence": {"uplink_snr": "much_lower", "ues_hit": "most"}}]}
    )

    evidence: dict[Name, Name] = Field(default_factory=dict, description="The state in which a node was seen.")
    interventions: dict[Name, Name] = Field(default_factory=dict, description="The state into which it is forced.")


class ModelSummary(BaseModel):
    version: str
    detectors: list[str] = Field(description="The supervised ones. The autoencoder ensemble always runs.")
    provenance: dict[str, Any]


class Variables(BaseModel):
    items: list[Variable]


@router.post("/explain", response_model=WhatIf)
def what_if(service: Service, question: Question) -> Response:
    """What would follow from this evidence, or these interventions. Changes nothing, so the read token may ask."""
    network = service.model().network
    states = {variable.name: variable.states for variable in network.variables()}
    for part, given in question:
        for node, state in given.items():
            field = f"{part}.{node}"
            if node not in states:
                raise Refusal(422, f"{field}: no such node. GET /v1/network lists them.", field)
            if state not in states[node]:
                raise Refusal(422, f"{field}: give one of {', '.join(states[node])}", field)
    return json_reply(network.what_if(question.evidence, question.interventions))


@router.get("/network", response_model=Variables)
def list_network_nodes(service: Service) -> Response:
    """The nodes and states that a what-if may name."""
    return json_reply({"items": service.model().network.variables()})


@router.get("/model")
def get_model(service: Service) -> ModelSummary:
    """The version of the model, and how it was trained."""
    return summary_of(service.model())


@router.post("/model/reload")
def reload_model(service: Service) -> ModelSummary:
    """Read the model folder again. A bad model is refused, and the old one goes on."""
    return summary_of(service.reload_model())


def summary_of(model: "Model") -> ModelSummary:
    detectors = [detector.name for detector in model.detectors]
    return ModelSummary(version=model.version, detectors=detectors, provenance=dict(model.provenance))

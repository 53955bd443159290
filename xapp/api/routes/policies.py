"""A1 policies and their reports."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from xapp.api.backend import Backend, Service
from xapp.api.errors import Refusal
from xapp.api.replies import attachment, json_reply
from xapp.api.routes.parameters import Name, Strict, ZoneName
from xapp.api.routes.system import Items

router = APIRouter(prefix="/v1/policies", tags=["Policies"])


@router.get("", response_model=Items)
def list_policies(service: Service) -> Response:
    """The A1 policies, with the default one."""
    return json_reply({"items": service.policies()})

"""RMR settings. Their defaults follow the `RMR_*` variables that the RIC's charts set for librmr."""

import os
import socket
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from xapp.ric.rmr.frames import SOURCE_BYTES
from xapp.ric.rmr.routes import split_endpoint

DATA_PORT = 4560
ROUTE_PORT = 4561
SEED_FILE_ONLY = "-1"
WELL_KNOWN_ROUTE_MANAGER = "routemgr:4561"  # librmr's default when only RMR_CTL_PORT is set
MAX_SOURCE_ID_CHARS = SOURCE_BYTES - len(":65535\0")


def _checked_endpoint(endpoint: str) -> str:
    split_endpoint(endpoint)
    return endpoint


def _route_service() -> str:
    fallback = WELL_KNOWN_ROUTE_MANAGER if os.environ.get("RMR_CTL_PORT") else str(ROUTE_PORT)
    return (os.environ.get("RMR_RTG_SVC") or fallback).removeprefix("tcp:")


def _route_port() -> Any:
    """As text, so that a variable that is no number fails validation like any other setting."""
    service = _route_service()
    if service == SEED_FILE_ONLY:
        return None
    return (os.environ.get("RMR_CTL_PORT") or str(ROUTE_PORT)) if ":" in service else service


def _route_manager() -> str | None:
    return _route_service() if ":" in _route_service() else None


def _source_id() -> str:
    name = os.environ.get("RMR_SRC_ID") or socket.gethostname().partition(".")[0][:MAX_SOURCE_ID_CHARS]
    try:
        return split_endpoint(name)[0]
    except ValueError:
        return name


class RmrSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_default=True)

    transport: Literal["builtin", "librmr"] = Field(
        default="builtin", description="`builtin` needs nothing. `librmr` needs the extra `osc` and the librmr library."
    )
    bind: str = Field(
        default_factory=lambda: os.environ.get("RMR_BIND_IF") or "0.0.0.0",
        description="Address to listen on. Default: `RMR_BIND_IF`, else every interface.",
    )
    port: int = Field(default=DATA_PORT, ge=0, le=65535, description="Port for indications and A1 messages.")
    route_port: int | None = Field(
        default_factory=_route_port,
        ge=0,
        le=65535,
        description="Port for pushed route tables; null for none. Default: `RMR_RTG_SVC` or `RMR_CTL_PORT`, else 4561.",
    )
    source_id: str = Field(
        default_factory=_source_id,
        pattern=rf"^[!-~]{{1,{MAX_SOURCE_ID_CHARS}}}$",
        description="The host name by which peers know us. Default: `RMR_SRC_ID`, else the machine's name.",
    )
    seed_routes: Path | None = Field(
        default_factory=lambda: Path(seed) if (seed := os.environ.get("RMR_SEED_RT")) else None,
        description="A route table file, loaded at start. Default: `RMR_SEED_RT`.",
    )
    route_manager: Annotated[str, AfterValidator(_checked_endpoint)] | None = Field(
        default_factory=_route_manager,
        description="`host:port` to ask for a route table, instead of waiting for one. Default: `RMR_RTG_SVC`.",
    )

"""Registration with the application manager, without which the routing manager makes no route to us."""

import json
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, TypeAdapter

from xapp.ric.a1.policy import POLICY_TYPE_ID
from xapp.ric.http import Peer

CONFIG_PATH = "/ric/v1/config"


@dataclass(frozen=True)
class Identity:
    """Who we are to the RIC, and where it reaches us."""

    name: str
    host: str
    http_port: int
    rmr_port: int
    route_port: int | None = None

    @property
    def rmr_host(self) -> str:
        """As submgr derives it."""
        return self.host.replace("http", "rmr")


def routing_descriptor(identity: Identity) -> dict[str, Any]:
    """The part of an xApp descriptor from which routes are made. The rest may hold secrets, so it is never sent."""
    data = {
        "name": "rmrdata",
        "port": identity.rmr_port,
        "rxMessages": ["RIC_INDICATION", "A1_POLICY_REQ", "RIC_HEALTH_CHECK_REQ"],
        "txMessages": ["A1_POLICY_RESP", "A1_POLICY_QUERY"],
        "policies": [POLICY_TYPE_ID],
    }
    ports = [{"name": "http", "port": identity.http_port}, data]
    if identity.route_port:
        ports.append({"name": "rmrroute", "port": identity.route_port})
    messaging = {"ports": [{**port, "container": identity.name} for port in ports]}
    return {"name": identity.name, "version": version("jamwatch"), "messaging": messaging}


def served_config(identity: Identity) -> list[dict[str, Any]]:
    """What appmgr fetches after its own restart. It forgets an xApp that does not answer."""
    metadata = {"xappName": identity.name, "configType": "json"}
    return [{"metadata": metadata, "config": json.dumps(routing_descriptor(identity))}]


class _App(BaseModel):
    name: str | None = None


_APPS: TypeAdapter[list[_App] | None] = TypeAdapter(list[_App] | None)


class AppManager(Peer):
    def __init__(self, url: str) -> None:
        super().__init__("appmgr", url)
        self.registered = False

    def keep_registered(self, identity: Identity) -> None:
        """Register, and afterwards again whenever appmgr no longer lists us."""
        if self.registered and any(app.name == identity.name for app in self.get("/ric/v1/xapps", _APPS) or []):
            return
        descriptor = routing_descriptor(identity)
        request = {
            **_names(identity),
            "appVersion": descriptor["version"],
            "httpEndpoint": f"{identity.host}:{identity.http_port}",
            "rmrEndpoint": f"{identity.rmr_host}:{identity.rmr_port}",
            "configPath": CONFIG_PATH,
            "config": json.dumps(descriptor),
        }
        response = self.call("POST", "/ric/v1/register", request)
        if response.status_code != HTTPStatus.CREATED:
            raise self.refusal(response)
        self.registered = True

    def deregister(self, identity: Identity) -> None:
        if self.registered:
            self.registered = False
            self.call("POST", "/ric/v1/deregister", _names(identity))


def _names(identity: Identity) -> dict[str, str]:
    # Each shard is an application of its own: appmgr panics on deregistering an unknown instance of a known one.
    return {"appName": identity.name, "appInstanceName": identity.name}

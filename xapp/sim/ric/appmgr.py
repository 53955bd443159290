"""The application manager: it turns a registration into routes, and forgets descriptors when it restarts."""

import json
from http import HTTPStatus
from typing import Any

import httpx

from xapp.sim.ric.http import Answer, JsonServer, Request
from xapp.sim.ric.rtmgr import RouteManager

REQUIRED = ("appName", "appInstanceName", "httpEndpoint", "rmrEndpoint")


class AppManager(JsonServer):
    def __init__(self, rtmgr: RouteManager, faults: list[str]) -> None:
        super().__init__(
            {
                ("POST", "/ric/v1/register"): self._register,
                ("POST", "/ric/v1/deregister"): self._deregister,
                ("GET", "/ric/v1/xapps"): self._list,
            }
        )
        self._rtmgr, self._faults = rtmgr, faults
        self.apps: dict[tuple[str, str], dict[str, str]] = {}

    def restart(self, *, remembers: bool = True) -> None:
        """Each xApp that it remembers must serve its descriptor again, or it is dropped."""
        self.stop()
        apps, self.apps = self.apps, {}
        for registration in apps.values():
            if not (remembers and self._admit(registration)):
                self._rtmgr.deregister(registration["rmrEndpoint"])
        self.start()

    def _register(self, request: Request) -> Answer:
        body = request.json
        if not isinstance(body, dict) or not all(isinstance(body.get(key), str) for key in REQUIRED):
            return HTTPStatus.UNPROCESSABLE_ENTITY, None
        if not isinstance(body.get("config", ""), str):
            return HTTPStatus.BAD_REQUEST, None
        return HTTPStatus.CREATED if self._admit(body) else HTTPStatus.BAD_REQUEST, None

    def _admit(self, registration: dict[str, str]) -> bool:
        try:
            descriptor = json.loads(registration.get("config") or self._fetch_config(registration))
            ports = {port["name"]: port for port in descriptor["messaging"]["ports"]}
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            return False
        self.apps[registration["appName"], registration["appInstanceName"]] = {**registration, "config": ""}
        if any("RIC_INDICATION" in port.get("rxMessages", ()) for port in ports.values()):
            # The real rtmgr pushes to port 4561 of a Service. On loopback, the descriptor has to say where that is.
            host = registration["rmrEndpoint"].rpartition(":")[0]
            self._rtmgr.register(
                registration["rmrEndpoint"], f"{host}:{ports.get('rmrroute', ports['rmrdata'])['port']}"
            )
        return True

    def _fetch_config(self, registration: dict[str, str]) -> Any:
        url = f"http://{registration['httpEndpoint']}{registration.get('configPath', '')}"
        return httpx.get(url, trust_env=False, verify=False).raise_for_status().json()[0]["config"]

    def _deregister(self, request: Request) -> Answer:
        name, instance = request.json["appName"], request.json["appInstanceName"]
        if registration := self.apps.pop((name, instance), None):
            self._rtmgr.deregister(registration["rmrEndpoint"])
            return HTTPStatus.NO_CONTENT, None
        if any(name == known for known, _ in self.apps):
            self._faults.append(f"appmgr would panic on deregistering the unknown instance {instance}")
        return HTTPStatus.BAD_REQUEST, None

    def _list(self, request: Request) -> Answer:
        return HTTPStatus.OK, [{"name": name, "instances": [{"name": instance}]} for name, instance in list(self.apps)]

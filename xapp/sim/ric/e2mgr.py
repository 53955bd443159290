"""The E2 manager: the nodes that have ever connected, in protobuf JSON."""

from http import HTTPStatus
from typing import Any

from xapp.sim.ric.e2_node import E2Node
from xapp.sim.ric.http import Answer, JsonServer, Request
from xapp.sim.ric.stacks import STACKS

CONNECTED = "CONNECTED"
# A control function comes first, under an ID that other stacks give to KPM.
OTHER_FUNCTION = {"ranFunctionId": 147, "ranFunctionDefinition": (b"\x68\x05\x80ORAN-E2SM-RC").hex().upper()}


class E2Manager(JsonServer):
    def __init__(self) -> None:
        super().__init__({("GET", "/v1/nodeb/states"): self._states, ("GET", "/v1/nodeb/{name}"): self._node})
        self.nodes: dict[str, E2Node] = {}
        self.states: dict[str, str] = {}

    def connected(self, name: str) -> E2Node | None:
        return self.nodes[name] if self.states.get(name) == CONNECTED else None

    def _states(self, request: Request) -> Answer:
        identity = {"plmnId": "00F110", "nbId": "0000000000000110011011"}
        return HTTPStatus.OK, [
            {"inventoryName": name, "globalNbId": identity, "connectionStatus": state}
            for name, state in list(self.states.items())
        ]

    def _node(self, request: Request) -> Answer:
        node = self.nodes.get(request.path_args["name"])
        if node is None:
            return HTTPStatus.NOT_FOUND, {"errorCode": 404, "errorMessage": "Resource not found"}
        digits = node.definition().hex().upper()
        kpm: dict[str, Any] = {
            "ranFunctionDefinition": "\n ".join(digits[at : at + 64] for at in range(0, len(digits), 64)),
            "ranFunctionOid": STACKS[node.stack].oid,
        }
        if node.function_id:
            kpm["ranFunctionId"] = node.function_id
        functions = {"ranFunctions": [OTHER_FUNCTION, kpm]}
        return HTTPStatus.OK, {"ranName": node.name, "connectionStatus": self.states[node.name], "gnb": functions}

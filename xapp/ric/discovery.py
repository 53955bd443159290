"""Which E2 nodes are connected and what they offer, from the E2 manager."""

from dataclasses import dataclass
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.alias_generators import to_camel

from xapp.e2.errors import DecodeError
from xapp.e2.function import KpmFunction, claims_to_be_kpm, decode_function
from xapp.errors import InputError
from xapp.ric.http import Peer


class _Protobuf(BaseModel):
    """The answers are protobuf JSON, which leaves out every zero value."""

    model_config = ConfigDict(alias_generator=to_camel)


class _NodeState(_Protobuf):
    inventory_name: str = ""
    connection_status: str | int = ""


class _Function(_Protobuf):
    ran_function_id: int = 0
    ran_function_definition: str = ""


class _Gnb(_Protobuf):
    ran_functions: list[_Function] = []


class _Node(_Protobuf):
    gnb: _Gnb = _Gnb()


_STATES: TypeAdapter[list[_NodeState] | None] = TypeAdapter(list[_NodeState] | None)
_NODE = TypeAdapter(_Node)


@dataclass(frozen=True)
class Offer:
    function_id: int
    function: KpmFunction


class E2Manager(Peer):
    def __init__(self, url: str) -> None:
        super().__init__("e2mgr", url)

    def connected(self) -> list[str]:
        states = self.get("/v1/nodeb/states", _STATES) or []
        return [node.inventory_name for node in states if node.inventory_name and node.connection_status == "CONNECTED"]

    def kpm_function(self, node: str) -> Offer:
        """Found by its definition, since neither its ID nor its OID is fixed. InputError says why there is none."""
        reason = "it has no KPM function"
        for function in self.get(f"/v1/nodeb/{quote(node, safe='')}", _NODE).gnb.ran_functions:
            try:
                definition = bytes.fromhex("".join(function.ran_function_definition.split()))
            except ValueError:
                continue
            if claims_to_be_kpm(definition):
                try:
                    return Offer(function.ran_function_id, decode_function(definition))
                except DecodeError as error:
                    reason = f"its KPM function is not version 2.00 to 4.00 ({error})"
        raise InputError(reason)

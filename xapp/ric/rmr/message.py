"""An RMR message, and the message types that this xApp meets."""

from enum import IntEnum
from typing import Any, NamedTuple

NO_SUBSCRIPTION = -1


class MessageType(IntEnum):
    ROUTE_TABLE_DATA = 20
    ROUTE_TABLE_REQUEST = 21
    ROUTE_TABLE_STATE = 22
    RIC_HEALTH_CHECK_REQ = 100
    RIC_HEALTH_CHECK_RESP = 101
    RIC_INDICATION = 12050
    A1_POLICY_REQ = 20010
    A1_POLICY_RESP = 20011
    A1_POLICY_QUERY = 20012


class Message(NamedTuple):
    type: int
    payload: bytes = b""
    sub_id: int = NO_SUBSCRIPTION
    meid: str = ""  # the E2 node's name
    xid: bytes = b""  # transaction id, echoed in a reply
    source: str = ""  # `host:port` of the sender's listener
    call_id: int = 0  # echoed in a reply, so that librmr can wake the caller
    is_call: bool = False
    return_path: Any = None  # private to the transport that received the message

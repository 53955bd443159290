"""Transports on loopback, whatever `RMR_*` variables the machine has."""

import socket

from xapp.ric.rmr.frames import FrameReader
from xapp.ric.rmr.settings import RmrSettings

LOOPBACK = "127.0.0.1"


def loopback_settings(**changes):
    fixed = {"bind": LOOPBACK, "source_id": LOOPBACK, "seed_routes": None, "route_manager": None}
    return RmrSettings(**fixed | {"port": 0, "route_port": 0} | changes)


def address(port):
    return f"{LOOPBACK}:{port}"


def connect(port):
    return socket.create_connection((LOOPBACK, port), timeout=30)


def read_message(connection):
    reader = FrameReader()
    while chunk := connection.recv(1):
        for message in reader.feed(chunk):
            return message
    raise AssertionError("the connection closed")


def inbox(transport, *message_types):
    received = []
    for message_type in message_types:
        transport.on(message_type, received.append)
    return received

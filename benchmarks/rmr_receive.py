"""Processor time to receive one RMR indication: our transports beside ricxappframe's stock receive loop.

The last two rows need the extra `osc` and librmr. The last line of output is JSON.
"""

import importlib
import json
import multiprocessing
import os
import socket
import time
from collections.abc import Callable
from multiprocessing.sharedctypes import Synchronized

from xapp.ric.rmr.frames import encode
from xapp.ric.rmr.message import Message, MessageType
from xapp.ric.rmr.settings import RmrSettings
from xapp.ric.rmr.transport import open_transport

LOOPBACK = "127.0.0.1"
MESSAGES = 20_000
PAYLOAD_BYTES = 2000  # about 32 UEs with 14 KPIs
BURST = 500  # librmr drops what its ring of 4,096 cannot hold, so the sender waits for each burst to be taken
POLL_S = 0.005


def send(port: int, received: Synchronized) -> None:
    burst = encode(Message(MessageType.RIC_INDICATION, bytes(PAYLOAD_BYTES), 1, "gnb_001_001_00019b")) * BURST
    with socket.create_connection((LOOPBACK, port)) as connection:
        for sent in range(BURST, MESSAGES + 1, BURST):
            connection.sendall(burst)
            while received.value < sent:
                time.sleep(POLL_S)


def microseconds_each(transport_name: str, stock_loop: Callable[[int, Callable[[], None]], None] | None) -> float:
    settings = {"bind": LOOPBACK, "source_id": LOOPBACK, "port": 0, "route_port": None, "seed_routes": None}
    transport = open_transport(RmrSettings.model_validate(settings | {"transport": transport_name}))
    processes = multiprocessing.get_context("spawn")
    received = processes.Value("q", 0, lock=False)

    def count(*_: object) -> None:
        received.value += 1

    transport.on(MessageType.RIC_INDICATION, count)
    transport.start()
    handle = getattr(transport, "_handle", 0)
    if stock_loop:
        transport.stop()  # its librmr context stays open, for the stock loop to read
    sender = processes.Process(target=send, args=(transport.port, received))
    sender.start()
    began = time.process_time()
    if stock_loop:
        stock_loop(handle, count)
    sender.join()
    spent = time.process_time() - began
    transport.stop()
    return round(spent / MESSAGES * 1e6, 1)


def framework_loop(handle: int, count: Callable[[], None]) -> None:
    """What `RMRXapp` does for each message, without its queue and dispatch."""
    rmr = importlib.import_module("ricxappframe.rmr.rmr")
    for _ in range(MESSAGES):
        buffer = rmr.rmr_rcv_msg(handle, None)
        rmr.message_summary(buffer)
        rmr.rmr_free_msg(buffer)
        count()


def main() -> None:
    os.environ.update(ALARM_MGR_SERVICE_NAME=LOOPBACK, ALARM_MGR_SERVICE_PORT="9")
    result = {"builtin_us": microseconds_each("builtin", None)}
    try:
        importlib.import_module("ricxappframe.rmr.rmr")
    except (ImportError, OSError) as error:
        print(f"No comparison: {error}")
    else:
        result["librmr_us"] = microseconds_each("librmr", None)
        result["ricxappframe_us"] = microseconds_each("librmr", framework_loop)
        result["ratio"] = round(result["ricxappframe_us"] / result["builtin_us"], 1)
    print(json.dumps(result))


if __name__ == "__main__":
    main()

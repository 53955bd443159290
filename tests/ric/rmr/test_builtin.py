"""The built-in transport among peers that misbehave."""

import socket
import sys

import pytest

from tests.ric.rmr.rig import LOOPBACK, address, connect, inbox, loopback_settings
from tests.waiting import eventually
from xapp.errors import InputError
from xapp.ric.rmr import builtin, links
from xapp.ric.rmr.frames import encode
from xapp.ric.rmr.message import Message
from xapp.ric.rmr.settings import RmrSettings
from xapp.ric.rmr.transport import open_transport

FRAME = encode(Message(1000, b"good"))


def test_garbage_closes_only_its_own_connection(start):
    xapp = start()
    received = inbox(xapp, 1000)
    with connect(xapp.port) as good, connect(xapp.port) as browser:
        good.sendall(FRAME[:100])
        browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert browser.recv(1) == b""
        good.sendall(FRAME[100:] + FRAME[:58] + b"\xff" + FRAME[59:] + FRAME + FRAME[:10])

    eventually(lambda: xapp.counters()["malformed_frames"] == 3)  # the browser, the version, the cut-off frame
    assert [message.payload for message in received] == [b"good", b"good"]


def test_a_peer_that_never_reads_costs_bounded_memory_and_holds_nothing_up(start):
    xapp = start()
    received = inbox(xapp, 1000)
    with socket.create_server((LOOPBACK, 0)) as deaf, connect(xapp.port) as sender:
        endpoint = address(deaf.getsockname()[1])
        eventually(lambda: not xapp.send_to(endpoint, Message(1, bytes(1 << 20))))
        sender.sendall(FRAME)
        eventually(lambda: received)
        assert 0 < xapp.backlog(endpoint) <= links.MAX_BACKLOG_BYTES
    assert xapp.counters()["send_failures"] >= 1


def test_a_reply_is_dialled_once_the_requesting_socket_has_closed(start):
    xapp, asker = start(), start()
    requests, answers = inbox(xapp, 1000), inbox(asker, 1001)
    with connect(xapp.port) as brief:
        brief.sendall(encode(Message(1000, xid=b"late", source=asker.endpoint)))
    eventually(lambda: requests and not requests[0].return_path.is_open)

    assert xapp.reply(requests[0], 1001, b"answer")
    assert eventually(lambda: answers)[0].xid == b"late"
    assert not xapp.reply(requests[0]._replace(source="no port"), 1001, b"answer")


def test_a_send_to_nobody_is_counted(start):
    xapp = start()
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        xapp.send_to(address(closed.getsockname()[1]), Message(1))
        eventually(lambda: xapp.counters()["send_failures"] == 1)
    xapp.stop()
    assert not xapp.send_to(address(9), Message(1))


def test_idle_connections_give_way_and_the_busy_one_stays(start, monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 2)
    xapp = start()
    received = inbox(xapp, 1000)
    with connect(xapp.port) as idle, connect(xapp.port) as busy:
        busy.sendall(FRAME)
        eventually(lambda: received)
        with connect(xapp.port):
            assert idle.recv(1) == b""
            busy.sendall(FRAME)
            eventually(lambda: len(received) == 2)


def test_routes_are_taken_only_on_the_route_port_and_data_only_on_the_other(start):
    xapp = start()
    received = inbox(xapp, 1000)
    with connect(xapp.port) as data, connect(xapp.route_port) as control:
        data.sendall(encode(Message(20, b"newrt|start\nnewrt|end\n")))
        control.sendall(FRAME)
        eventually(lambda: xapp.counters()["unhandled"] == 2)
    assert (xapp.has_routes, received) == (False, [])


def test_a_static_route_file_is_read_again(start, tmp_path, monkeypatch):
    monkeypatch.setattr(builtin, "SEED_RELOAD_PERIOD_S", 0.02)
    seed = tmp_path / "seed"
    seed.write_text("newrt|start\nnewrt|end")
    xapp, peer = start(seed_routes=seed, route_port=None), start()
    assert not xapp.send(Message(1))
    seed.write_text(f"newrt|start\nrte|1|{peer.endpoint}\nnewrt|end")
    eventually(lambda: xapp.send(Message(1)))


def test_a_missing_binding_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ricxappframe.rmr.rmr", None)
    with pytest.raises(InputError, match=r"\[osc\]"):
        open_transport(loopback_settings(transport="librmr"))


@pytest.mark.parametrize(
    ("service", "control_port", "expected"),
    [
        ("", "", (4561, None)),
        ("4999", "", (4999, None)),
        ("tcp:4999", "", (4999, None)),
        ("-1", "", (None, None)),
        ("rtmgr:4561", "", (4561, "rtmgr:4561")),
        ("rtmgr:4561", "5000", (5000, "rtmgr:4561")),
        ("", "5000", (5000, "routemgr:4561")),
    ],
)
def test_settings_follow_the_variables_of_the_rics_charts(monkeypatch, service, control_port, expected):
    monkeypatch.setenv("RMR_RTG_SVC", service)
    monkeypatch.setenv("RMR_CTL_PORT", control_port)
    monkeypatch.setenv("RMR_SRC_ID", "service-ricxapp-jamwatch-rmr.ricxapp:4560")
    settings = RmrSettings()
    assert (settings.route_port, settings.route_manager) == expected
    assert settings.source_id == "service-ricxapp-jamwatch-rmr.ricxapp"

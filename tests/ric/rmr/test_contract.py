"""What both transports promise. Each is also the other's peer, which runs ours against the real librmr."""

import itertools
import socket

import pytest

from tests.ric.rmr.rig import LOOPBACK, address, connect, inbox, read_message
from tests.waiting import eventually
from xapp.errors import InputError
from xapp.ric.rmr.frames import encode
from xapp.ric.rmr.message import Message, MessageType

INDICATION = MessageType.RIC_INDICATION
NODE = "gnbd_001_001_00019b_0"

each_transport = pytest.mark.parametrize("kind", ["builtin", "librmr"])
each_pair = pytest.mark.parametrize(
    ("kind", "peer_kind"), [("builtin", "builtin"), ("builtin", "librmr"), ("librmr", "builtin")]
)


@pytest.fixture
def seeded(start, tmp_path):
    numbers = itertools.count()

    def seeded(kind, *records, **settings):
        seed = tmp_path / f"routes{next(numbers)}.rt"
        seed.write_text("\n".join(["newrt|start", *records, "newrt|end", ""]))
        transport = start(kind, seed_routes=seed, route_port=None, **settings)
        eventually(lambda: transport.has_routes)
        return transport

    return seeded


def listening(start, kind, **settings):
    """librmr opens its route port a moment after it starts."""
    transport = start(kind, **settings)

    def accepts():
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, transport.route_port)) == 0

    eventually(accepts)
    return transport


def push(connection, table):
    connection.sendall(encode(Message(20, table.encode(), xid=b"t1", source=address(9), call_id=7, is_call=True)))
    return read_message(connection)


@each_pair
@pytest.mark.parametrize("size", [0, 16, 200_000])
def test_a_message_arrives_with_every_field(start, seeded, kind, peer_kind, size):
    receiver = start(kind, route_port=None)
    received = inbox(receiver, INDICATION)
    sender = seeded(peer_kind, f"mse|12050|7|{address(receiver.port)}")
    payload = bytes(index % 251 for index in range(size))

    assert sender.send(Message(INDICATION, payload, sub_id=7, meid=NODE, xid=b"x" * 32))

    assert eventually(lambda: received)[0][:6] == (INDICATION, payload, 7, NODE, b"x" * 32, address(sender.port))


@each_pair
def test_a_burst_arrives_whole_and_in_order(start, seeded, kind, peer_kind):
    receiver = start(kind, route_port=None)
    received = inbox(receiver, INDICATION)
    sender = seeded(peer_kind, f"rte|12050|{address(receiver.port)}")
    payloads = [b"%d" % number * 100 for number in range(1000)]

    assert all(sender.send(Message(INDICATION, payload)) for payload in payloads)

    eventually(lambda: len(received) == len(payloads))
    assert [message.payload for message in received] == payloads


@each_pair
@pytest.mark.parametrize(("healthy", "answer"), [(True, b"OK\n"), (False, b"ERROR")])
def test_a_health_check_is_answered(start, seeded, kind, peer_kind, healthy, answer):
    checked = start(kind, healthy=lambda: healthy, route_port=None)
    asker = seeded(peer_kind, f"rte|100|{address(checked.port)}")
    answers = inbox(asker, MessageType.RIC_HEALTH_CHECK_RESP)

    asker.send(Message(MessageType.RIC_HEALTH_CHECK_REQ, xid=b"hc-1"))

    assert eventually(lambda: answers)[0].payload.startswith(answer)
    assert (answers[0].xid, answers[0].source) == (b"hc-1", address(checked.port))


@each_pair
def test_another_thread_may_reply_later_and_at_greater_length(start, seeded, kind, peer_kind):
    xapp = start(kind, route_port=None)
    requests = inbox(xapp, MessageType.A1_POLICY_REQ)
    mediator = seeded(peer_kind, f"mse|20010|20100|{address(xapp.port)}")
    answers = inbox(mediator, MessageType.A1_POLICY_RESP)
    for xid in (b"first", b"second"):
        mediator.send(Message(MessageType.A1_POLICY_REQ, b"{}", sub_id=20100, xid=xid))
    eventually(lambda: len(requests) == 2)

    assert xapp.reply(requests[0], MessageType.A1_POLICY_RESP, b"a" * 5000)

    assert (eventually(lambda: answers)[0].xid, answers[0].payload) == (b"first", b"a" * 5000)


@each_transport
def test_groups_get_copies_and_their_members_take_turns(start, seeded, kind):
    receivers = [start(route_port=None) for _ in range(3)]
    first, second, copy = (inbox(receiver, 1000, 1001) for receiver in receivers)
    a, b, c = (address(receiver.port) for receiver in receivers)
    sender = seeded(kind, f"mse|1000|-1|{a},{b};{c}")

    for _ in range(4):
        sender.send(Message(1000, b"x", sub_id=5))
    sender.send(Message(1001, b"x"))

    eventually(lambda: (len(first), len(second), len(copy), sender.counters()["unroutable"]) == (2, 2, 4, 1))


@each_transport
def test_a_pushed_table_is_acknowledged_updated_and_used(start, kind):
    xapp, peer = listening(start, kind), start()
    received = inbox(peer, 1000, 1001)
    target = address(peer.port)
    assert not xapp.has_routes
    assert not xapp.send(Message(1000))

    with connect(xapp.route_port) as manager:
        ack = push(manager, f"newrt|start\nmse|1000,{xapp.endpoint}|-1|{target}\nnewrt|end\n")
        assert (ack.type, ack.payload, ack.xid, ack.call_id, ack.is_call) == (
            22,
            b"OK <id-missing> \n\0",
            b"t1",
            7,
            False,
        )
        assert push(manager, "updatert|start|u1\nmse|1001|-1|%meid\nupdatert|end|1\n").payload == b"OK u1 \n\0"
        assert push(manager, f"meid_map|start\nmme_ar|{target}|{NODE}\nmeid_map|end|1\n").payload.startswith(b"OK")
        refusal = push(manager, f"newrt|start|t2\nmse|5|-1|{target}\nnewrt|end|5\n")
        assert refusal.payload.startswith(b"ERR t2 missing table records: expected 5 got 1")

    eventually(lambda: xapp.has_routes)
    xapp.send(Message(1000, b"by type"))
    xapp.send(Message(1001, b"by node", meid=NODE))
    eventually(lambda: [message.payload for message in received] == [b"by type", b"by node"])


@each_transport
def test_a_table_is_asked_for_when_the_route_manager_is_named(start, kind):
    with socket.create_server((LOOPBACK, 0)) as manager:
        manager.settimeout(30)
        xapp = start(kind, route_manager=address(manager.getsockname()[1]))
        connection, _ = manager.accept()
        with connection:
            request = read_message(connection)
            assert (request.type, request.sub_id, request.source) == (21, 0, address(xapp.route_port))
            assert request.payload.startswith(f"{xapp.endpoint} ts=".encode())
            assert push(connection, "newrt|start|t\nnewrt|end\n").payload == b"OK t \n\0"
    eventually(lambda: xapp.has_routes)


@each_transport
def test_a_sender_reconnects_after_its_peer_restarts(start, seeded, kind):
    peer = start(route_port=None)
    received = inbox(peer, 1000)
    sender = seeded(kind, f"rte|1000|{address(peer.port)}")
    sender.send(Message(1000, b"x"))
    eventually(lambda: received)

    peer.stop()
    received = inbox(start(port=peer.port, route_port=None), 1000)

    eventually(lambda: sender.send(Message(1000, b"x")) and received)


@each_transport
def test_a_failing_handler_and_an_unknown_type_are_counted_and_survived(start, kind):
    xapp = start(kind, route_port=None)
    xapp.on(1000, lambda message: 1 / 0)
    received = inbox(xapp, 1001)

    with connect(xapp.port) as peer:
        peer.sendall(b"".join(encode(Message(message_type, b"x")) for message_type in (1000, 999, 1001)))
        eventually(lambda: received)

    assert (xapp.counters()["handler_errors"], xapp.counters()["unhandled"]) == (1, 1)


@each_transport
def test_it_starts_again_on_the_same_port(start, kind):
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    start(kind, port=port, route_port=None).stop()
    received = inbox(start(kind, port=port, route_port=None), 1000)

    with connect(port) as peer:
        peer.sendall(encode(Message(1000, b"again")))
        assert eventually(lambda: received)[0].payload == b"again"


@each_transport
def test_a_taken_port_and_a_missing_route_file_are_named(start, kind, tmp_path):
    taken = start().port
    with pytest.raises(InputError, match=f"cannot listen on {LOOPBACK}:{taken}"):
        start(kind, route_port=taken)
    with pytest.raises(InputError, match=r"absent\.rt cannot be read"):
        start(kind, seed_routes=tmp_path / "absent.rt")


def test_librmr_takes_the_port_of_a_predecessor_that_just_died_but_not_of_one_that_lives(start):
    with socket.socket() as predecessor:
        predecessor.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)  # librmr's only option
        predecessor.bind((LOOPBACK, 0))
        predecessor.listen()
        port = predecessor.getsockname()[1]
        with connect(port):
            predecessor.accept()[0].close()  # it lingers in TIME_WAIT
        with pytest.raises(InputError, match="cannot listen"):
            start("librmr", port=port, route_port=None)
    assert start("librmr", port=port, route_port=None).port == port


def test_librmr_gets_our_acknowledgement_of_a_table_sent_as_the_route_manager_sends_it(start):
    xapp, manager = start(), start("librmr", route_port=None)
    from ricxappframe.rmr import rmr

    table = b"newrt|start\nmse|20011|-1|127.0.0.1:9\nnewrt|end\nmeid_map|start\nmeid_map|end|0\n"
    wormhole = rmr.rmr_wh_open(manager._handle, address(xapp.route_port).encode())
    call = rmr.rmr_alloc_msg(manager._handle, len(table), payload=table, gen_transaction_id=True, mtype=20)

    answer = rmr.rmr_wh_call(manager._handle, wormhole, call, 2, 20_000)

    assert (answer.contents.state, rmr.get_payload(answer)) == (rmr.RMR_OK, b"OK <id-missing> \n\0")
    assert xapp.has_routes

import hmac
import json
import os
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.sources.reading import SAMPLES, kpis
from tests.waiting import eventually
from xapp.kpi import WHOLE_CELL
from xapp.service.threads import Worker
from xapp.sources.feeds import feed_for
from xapp.sources.settings import FeedSettings

DATAGRAMS = (SAMPLES / "srsran.json").read_bytes().splitlines()
FRAME = {"timestamp": "2026-03-14T10:00:00.000", "cells": [{"ue_list": [{"pci": 4, "rnti": 70, "cqi": 8}]}]}


@pytest.fixture
def start_feed():
    with ExitStack() as stack:

        def start(**settings):
            batches = []
            feed = feed_for(FeedSettings(name="lab", **settings), time.time, batches.append)
            worker = Worker("feed", feed.connect_and_listen, 0.02)
            worker.start()
            stack.callback(worker.stop)
            stack.callback(feed.stopping.set)
            return feed, batches

        yield start


@contextmanager
def gnb(converse):
    def handle(connection):
        with suppress(ConnectionClosed):
            converse(connection)

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def send_udp(feed, datagrams, source="127.0.0.1"):
    port = eventually(lambda: int(feed.status()["address"].rpartition(":")[2]))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.bind((source, 0))
        for datagram in datagrams:
            sender.sendto(datagram, ("127.0.0.1", port))


def test_udp_reports_are_named_stamped_on_receipt_and_survive_junk(start_feed):
    feed, batches = start_feed(stack="srsran", url="udp://127.0.0.1:0")
    started = time.time()
    send_udp(feed, [b"\xff junk", b"[" * 5000, b'{"ue_list": [7]}', *DATAGRAMS])
    eventually(lambda: len(batches) == 3)
    assert (batches[1].cell[0], kpis(batches[1], 0)["dl_packet_rate"]) == ("lab/1", 200)
    assert started <= batches[1].time[0] <= time.time()
    assert (feed.counters["decode_errors"], feed.counters["impossible_values"]) == (3, 1)


def test_udp_from_another_address_than_the_sender_is_ignored(start_feed):
    feed, batches = start_feed(stack="srsran", url="udp://127.0.0.1:0", sender="127.0.0.2")
    send_udp(feed, DATAGRAMS)
    assert "127.0.0.1 are ignored" in eventually(feed.problem)
    assert not batches


def test_a_busy_udp_port_is_named_and_taken_once_free(start_feed):
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        feed, _ = start_feed(stack="srsran", url=f"udp://127.0.0.1:{other.getsockname()[1]}")
        assert "in use" in eventually(feed.problem)
    eventually(lambda: not feed._failure)


def test_srsran_websocket_subscribes_again_after_each_disconnection(start_feed):
    def converse(connection):
        assert json.loads(connection.recv()) == {"cmd": "metrics_subscribe"}
        for frame in ({"cmd": "metrics_subscribe"}, {"du_low": {}}, FRAME):
            connection.send(json.dumps(frame))

    with gnb(converse) as url:
        _, batches = start_feed(stack="srsran", url=url)
        eventually(lambda: len(batches) >= 3)
    assert (batches[2].cell[0], batches[2].ue[0], kpis(batches[2], 0)) == ("lab/4", "46", {"cqi": 8})


def test_srsran_without_json_metrics_gets_its_remedy(start_feed):
    def converse(connection):
        for _ in connection:
            connection.send('{"error": "Unknown command type: metrics_subscribe"}')

    with gnb(converse) as url:
        problem = eventually(start_feed(stack="srsran", url=url)[0].problem)
    assert "Unknown command type" in problem and "metrics.enable_json" in problem


def amarisoft(connection):
    assert connection.request.headers["Origin"]
    connection.send('{"message": "authenticate", "type": "ENB", "name": "box", "challenge": "c0ffee"}')
    if json.loads(connection.recv())["res"] != hmac.digest(b"ENB:secret:box", b"c0ffee", "sha256").hex():
        connection.send('{"message": "authenticate", "error": "Authentication failed"}')
        return
    connection.send('{"message": "authenticate", "ready": true}')
    ues = [{"ran_ue_id": 2, "cells": [{"cell_id": 1, "ul_tx": 9, "ul_retx": 1, "epre": -95}]}]
    for count, request in enumerate(connection):
        assert json.loads(request) == {"message": "ue_get", "stats": True}
        connection.send(json.dumps({"message": "ue_get", "time": 50 + count / 2, "ue_list": ues if count < 2 else []}))


def test_amarisoft_is_polled_after_the_challenge(start_feed):
    with gnb(amarisoft) as url:
        _, batches = start_feed(stack="amarisoft", url=url, password="secret", period_s=0.01)
        eventually(lambda: len(batches) >= 3)
    assert kpis(batches[1], 0) == {"ul_packet_rate": 20, "ul_retx_rate": 0.1, "epre": -95}
    assert (batches[2].cell[0], batches[2].ue[0]) == ("lab/1", WHOLE_CELL)


@pytest.mark.parametrize(("password", "cause"), [(None, "asks for a password"), ("guess", "Authentication failed")])
def test_amarisoft_names_a_wrong_password(start_feed, password, cause):
    with gnb(amarisoft) as url:
        feed, _ = start_feed(stack="amarisoft", url=url, password=password)
        assert cause in eventually(feed.problem)
        assert "guess" not in str(feed.status())


def test_oai_file_is_followed_through_rewrites(start_feed, tmp_path):
    path = tmp_path / "nrMAC_stats.log"
    feed, batches = start_feed(stack="oai", path=path)
    assert "No such file" in eventually(feed.problem)
    (tmp_path / "draft").write_text("\n")
    (tmp_path / "draft").replace(path)
    eventually(lambda: not feed._failure)
    first, second, _ = (SAMPLES / "oai.log").read_text().split("\n\n")
    for count, text in enumerate([first + "\n\n", second + "\n\n", "\n" + second[1:] + "\n"], start=1):
        draft = tmp_path / "draft"
        draft.write_text(text)
        os.utime(draft, (count * 2, count * 2))
        draft.replace(path)
        eventually(lambda: len(batches) == count)  # noqa: B023
    assert (batches[1].cell[0], kpis(batches[1], 0)["dl_bitrate"]) == ("lab/0", 500_000)
    assert batches[2].ue.tolist() == [WHOLE_CELL]


def test_srsran4g_report_is_tailed_across_a_restart(start_feed, tmp_path):
    def report(*cqis):
        ues = ([{"ue_container": {"ue_rnti": 70, "dl_cqi": cqi}}] for cqi in cqis)
        cells = ([{"cell_container": {"pci": 1, "ue_list": each}}] for each in ues)
        return "".join(json.dumps({"timestamp": n / 100, "cell_list": each}, indent=2) for n, each in enumerate(cells))

    path = tmp_path / "enb_report.json"
    feed, batches = start_feed(stack="srsran4g", path=path)
    eventually(feed.problem)
    text = report(1, 2, 3)
    with path.open("w") as file:
        for piece, count in ((text[:-30], 2), (text[-30:], 3)):
            print(piece, end="", file=file, flush=True)
            eventually(lambda: len(batches) == count)  # noqa: B023
    path.write_text(report(4))
    eventually(lambda: len(batches) == 4)
    assert [batch.column("cqi")[0] for batch in batches] == [1, 2, 3, 4]

import hmac
import shutil
import socket
import struct
import subprocess
from contextlib import closing

import numpy as np
import pytest
from pydantic import SecretStr

from tests.spectrum.air import RATE, TOKEN, TUNING, air, frame
from tests.waiting import eventually
from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.connection import Connection, RefusedError
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.settings import WatchdogSettings, split_address
from xapp.spectrum.uplink import Uplink
from xapp.spectrum.watchdog import Watchdog


def connect(sidecar, name="roof", token=TOKEN, tls_ca=None):
    connection = Connection(sidecar.address, SecretStr(token), tls_ca, name)
    try:
        connection.open()
    except OSError:
        connection.close()
        raise
    return closing(connection)


def ask(connection, message):
    connection.send(wire.framed(message))
    return connection.receive()


def settings(address, **more):
    return WatchdogSettings(name="roof", sidecar=address, token=TOKEN, **more)


def test_a_watchdog_written_from_the_proto_file_alone_gets_verdicts(start_sidecar):
    with socket.create_connection(split_address(start_sidecar().address), 30) as link, link.makefile("rb") as stream:

        def receive():
            return pb.Reply.FromString(stream.read(struct.unpack(">I", stream.read(4))[0]))

        def exchange(message):
            link.sendall(struct.pack(">I", message.ByteSize()) + message.SerializeToString())
            return receive()

        proof = hmac.digest(TOKEN.encode(), receive().challenge + b"mine", "sha256")
        assert exchange(pb.Hello(name="mine", proof=proof)) == pb.Reply()
        picture = pb.Spectrogram(rows=100, bins=1024, density=np.ones(102_400, "<f4").tobytes())
        reply = exchange(pb.Frame(sequence=7, tuning=pb.Tuning(sample_rate_hz=RATE), spectrogram=picture))
    assert (reply.sequence, reply.WhichOneof("content"), reply.verdict.state) == (7, "verdict", pb.Verdict.LEARNING)


@pytest.mark.parametrize(
    ("name", "token", "message"),
    [("roof", "wrong", "token is wrong"), ("", "wrong", "token is wrong"), ("../roof", TOKEN, "name is up to 64")],
)
def test_strangers_are_refused(start_sidecar, name, token, message):
    with pytest.raises(RefusedError, match=message):
        connect(start_sidecar(), name, token)


def test_with_own_tokens_a_watchdog_cannot_speak_for_another_or_read(start_sidecar):
    own = "the-token-of-the-roof"
    sidecar = start_sidecar(watchdog_tokens={"roof": own, "yard": "the-token-of-the-yard"})
    with connect(sidecar, "roof", own) as roof:
        assert ask(roof, frame()).verdict.state == pb.Verdict.CLEAN
    for name, token in (("yard", own), ("", own), ("roof", TOKEN), ("unlisted", TOKEN)):
        with pytest.raises(RefusedError):
            connect(sidecar, name, token)


@pytest.mark.parametrize(
    ("raw", "message"), [(struct.pack(">I", 1 << 30), "over the limit"), (b"\0\0\0\2\xff\xff", "not a message")]
)
def test_oversized_and_garbled_messages_end_only_their_own_connection(start_sidecar, raw, message):
    sidecar = start_sidecar()
    with connect(sidecar, "yard") as yard, connect(sidecar) as roof:
        yard.send(raw)
        assert message in yard.receive().refusal
        assert ask(roof, frame()).verdict.state == pb.Verdict.CLEAN


def test_the_number_of_watchdogs_is_limited_but_one_that_left_frees_its_place(start_sidecar):
    sidecar = start_sidecar(max_watchdogs=1)

    def admitted():
        try:
            with connect(sidecar, "yard"):
                return True
        except RefusedError:
            return False

    with connect(sidecar):
        assert not admitted()
    assert eventually(admitted)


def test_a_second_connection_under_one_name_replaces_the_first(start_sidecar):
    sidecar = start_sidecar()
    with connect(sidecar) as first, connect(sidecar) as second:
        assert "another watchdog has connected as roof" in first.receive().refusal
        assert ask(second, frame()).HasField("verdict")


def test_every_reader_hears_every_watchdog(start_sidecar):
    sidecar = start_sidecar()
    with connect(sidecar, "") as one, connect(sidecar, "") as other:
        for name in ("roof", "yard"):
            with connect(sidecar, name) as watchdog:
                ask(watchdog, frame(air=pb.Air(coverage=0.5)))
            for reader in (one, other):
                report = next(reply.report for reply in iter(reader.receive, None) if reply.HasField("report"))
                assert (report.watchdog, report.air.coverage, report.tuning.gain_db) == (name, 0.5, 30)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls(start_sidecar, tmp_path):
    def certificate(path):
        options = (
            "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
        )
        made = subprocess.run(["openssl", "req", *options.split(), "-keyout", "-"], capture_output=True, check=True)
        path.write_bytes(made.stdout)
        return path

    sidecar = start_sidecar(tls_cert=certificate(tmp_path / "ours.pem"))
    with connect(sidecar, tls_ca=tmp_path / "ours.pem") as roof:
        assert ask(roof, frame()).verdict.state == pb.Verdict.CLEAN
    with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(sidecar, tls_ca=certificate(tmp_path / "other.pem"))


def test_a_port_in_use_is_explained(start_sidecar):
    with pytest.raises(InputError, match="cannot listen on"):
        start_sidecar(listen=start_sidecar().address)


def test_the_uplink_reconnects_and_relearns_only_once(start_sidecar):
    sidecar, states = start_sidecar(), []
    uplink = Uplink(
        settings(sidecar.address, relearn=True), lambda reply: states.append(wire.state_name(reply.verdict))
    )
    uplink.start()
    eventually(lambda: uplink.put(frame()) or "learning" in states)
    sidecar.stop()
    assert "no connection" in eventually(lambda: uplink.put(frame()) or uplink.problem)
    start_sidecar(listen=sidecar.address)
    eventually(lambda: uplink.put(frame()) or "clean" in states)
    uplink.stop()
    assert uplink.dropped_frames > 0


def test_the_buffer_is_bounded():
    uplink = Uplink(settings("127.0.0.1:1", buffer_megabytes=0.1))  # never started
    for _ in range(50):
        uplink.put(frame())
    assert uplink.waiting_bytes <= 100_000
    assert uplink.dropped_frames >= 45


@pytest.mark.parametrize(("state", "spectrograms"), [(pb.Verdict.CLEAN, 1), (pb.Verdict.SUSPECT, 2)])
def test_suspicion_brings_more_spectrograms_and_frames_account_for_gaps(state, spectrograms):
    watchdog, sent = Watchdog(settings("127.0.0.1:1", decision_ms=20)), []
    watchdog.uplink.put = sent.append
    watchdog._hear(pb.Reply(verdict=pb.Verdict(state=state)))
    for second in (0, 0.5):
        watchdog.watch(Chunk(TUNING, round(second * RATE), air(0.04), after_gap=bool(second)))
    assert [f.start_s for f in sent if f.HasField("summary")] == pytest.approx([0, 0.02, 0.5, 0.52])
    assert sum(f.HasField("spectrogram") for f in sent) == spectrograms
    assert (sent[-1].air.overflows, wire.decode_tuning(sent[-1].tuning)) == (1, TUNING)

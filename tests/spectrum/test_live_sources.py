import enum
import itertools
import struct
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import zmq

from tests.spectrum.air import RATE, TUNING, air, baseline
from tests.waiting import eventually
from xapp.errors import InputError
from xapp.spectrum import offline
from xapp.spectrum.analyser import Analyser, spectrograms
from xapp.spectrum.iq.gnuradio import receive_gnuradio
from xapp.spectrum.iq.stream import Chunk, in_background
from xapp.spectrum.iq.usrp import Usrp, receive_usrp
from xapp.spectrum.spectrogram import SPECTROGRAM_SAMPLES, spectrogram
from xapp.spectrum.tuning import Tuning

Code = enum.Enum("Code", {"none": 0, "timeout": 1, "overflow": 8})
RADIO = Usrp("addr=127.0.0.1")
SETTLED = round(0.1 * RATE)


class FakeUhd:
    """The part of UHD's Python API that we use. The script holds (first tick, count) reads and error codes."""

    def __init__(self, script, rate=RATE):
        self.script, self.commands = iter([(0, 0, SETTLED), *script]), []
        radio = SimpleNamespace(
            set_rx_rate=lambda rate, channel: None,
            set_rx_freq=lambda request, channel: None,
            set_rx_gain=lambda gain, channel: None,
            get_rx_rate=lambda channel: rate,
            get_rx_freq=lambda channel: TUNING.center_hz,
            get_rx_gain=lambda channel: TUNING.gain_db,
            get_rx_stream=lambda arguments: self,
        )
        self.usrp = SimpleNamespace(MultiUSRP=lambda device: radio, StreamArgs=lambda cpu, wire: SimpleNamespace())
        self.types = SimpleNamespace(
            TuneRequest=lambda frequency: frequency,
            RXMetadata=lambda: SimpleNamespace(has_time_spec=True, strerror=lambda: "ERROR_CODE_TIMEOUT"),
            RXMetadataErrorCode=Code,
            StreamCMD=lambda mode: SimpleNamespace(mode=mode),
            StreamMode=SimpleNamespace(start_cont="start", stop_cont="stop"),
        )

    def issue_stream_cmd(self, command):
        self.commands.append(command.mode)

    def recv(self, buffer, metadata, timeout):
        assert buffer.dtype == np.complex64  # UHD does not check, and would write past a narrower one
        step = next(self.script, Code.timeout) if self.commands[-1] == "start" else Code.timeout
        metadata.error_code = step if isinstance(step, Code) else Code.none
        if isinstance(step, Code):
            return 0
        tick, count, *settling = step
        metadata.time_spec = SimpleNamespace(to_ticks=lambda rate: tick + (0 if settling else SETTLED))
        buffer[:count] = tick
        return count + sum(settling)


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*script, rate=RATE):
        monkeypatch.setitem(sys.modules, "uhd", uhd := FakeUhd(script, rate))
        return uhd

    return plug


def first_chunks(source, count):
    chunks = list(itertools.islice(filter(None, source), count))
    source.close()
    return chunks


@pytest.mark.parametrize("device", ["", "type=x300", "addr="])
def test_a_usrp_must_be_named(device):
    with pytest.raises(InputError, match="broadcasts"):
        Usrp(device)


def test_missing_uhd_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "uhd", None)
    with pytest.raises(InputError, match="python3-uhd"):
        next(receive_usrp(RADIO, TUNING))


def test_no_spectrogram_spans_an_overflow_that_is_reported_after_the_queued_samples(plug_in):
    """UHD issue 430. The reads before the overflow leave a spectrogram just unfinished."""
    uhd = plug_in((0, 60_000), (60_000, 40_000), Code.overflow, (500_000, 110_000))
    chunks = first_chunks(receive_usrp(RADIO, TUNING), 3)
    assert [(chunk.position, chunk.after_gap) for chunk in chunks] == [(0, False), (60_000, False), (500_000, True)]
    ((_, start_s, density),) = spectrograms(chunks)
    assert start_s == 500_000 / RATE
    assert np.array_equal(density, spectrogram(np.full(SPECTROGRAM_SAMPLES, 500_000, np.complex64), RATE))
    assert uhd.commands == ["start", "stop"]


def test_a_jump_in_the_timestamps_is_a_gap_even_without_an_error(plug_in):
    plug_in((0, 1000), (3000, 1000))
    assert [chunk.after_gap for chunk in first_chunks(receive_usrp(RADIO, TUNING), 2)] == [False, True]


def test_samples_carry_the_rate_that_the_radio_chose_and_another_baseline_refuses_them(plug_in):
    """UHD issue 121."""
    plug_in((0, 1000), rate=25e6)
    (chunk,) = first_chunks(receive_usrp(RADIO, TUNING), 1)
    assert chunk.tuning.sample_rate_hz == 25e6
    with pytest.raises(InputError, match="sample rate is 25000000 Hz, but the baseline's is 30720000"):
        list(offline.detect([chunk._replace(samples=air(0.02))], baseline()))


def test_a_silent_radio_is_restarted_and_then_given_up(plug_in):
    uhd = plug_in()
    with pytest.raises(InputError, match="no samples for 50 reads"):
        list(in_background(receive_usrp(RADIO, TUNING)))
    assert uhd.commands[:3] == ["start", "stop", "start"]


def test_a_slow_reader_never_holds_up_the_receiver_and_its_losses_show_as_coverage():
    """UHD issue 541."""
    tuning, length = Tuning(1e6), 35_000
    samples, flooded, caught_up = air(0.002)[:length], threading.Event(), threading.Event()

    def radio():
        yield from (Chunk(tuning, index * length, samples) for index in range(40))
        flooded.set()
        caught_up.wait()
        yield from (Chunk(tuning, index * length, samples) for index in range(40, 44))

    stream = in_background(radio())
    chunks = [next(stream)]
    assert flooded.wait(30)
    chunks += itertools.islice(stream, 7)
    caught_up.set()
    chunks += stream
    assert len(chunks) in (12, 13)
    assert [chunk.position for chunk in chunks if chunk.after_gap][-1] == 40 * length
    analyser = Analyser(tuning)
    summaries = [summary for chunk in chunks for summary in analyser.summaries(chunk)]
    assert all(summary.end_s - summary.start_s == pytest.approx(0.14) for summary in summaries)
    assert 0.2 < analyser.coverage < 0.3


@pytest.fixture
def sink():
    with zmq.Context() as context:
        sockets = []

        def bind(kind):
            sockets.append(context.socket(kind))
            sockets[-1].sndtimeo, sockets[-1].linger = 30_000, 0
            return sockets[-1], f"tcp://127.0.0.1:{sockets[-1].bind_to_random_port('tcp://127.0.0.1')}"

        yield bind
        for socket in sockets:
            socket.close()


def test_a_gnuradio_publisher_with_a_topic_key(sink):
    socket, address = sink(zmq.PUB)
    source, samples = receive_gnuradio(address, TUNING), air(0.0001)

    def publish_and_receive():
        socket.send_multipart([b"rx", bytes(samples)])
        return next(source)

    assert np.array_equal(eventually(publish_and_receive).samples, samples)
    source.close()


def test_tag_headers_reveal_lost_messages_and_overflows(sink):
    socket, address = sink(zmq.PUSH)
    source, samples = receive_gnuradio(address, TUNING, pull=True), air(0.001)[:100]
    assert next(source) is None
    for offset, tags in ((1000, 0), (1100, 0), (1500, 0), (1600, 1), (1700, 0)):
        socket.send(struct.pack("<HBQQ", 0x5FF0, 1, offset, tags) + b"some serialised tag" * tags + bytes(samples))
    chunks = first_chunks(source, 4)
    assert [(chunk.position, chunk.after_gap) for chunk in chunks] == [
        (0, False),
        (100, False),
        (500, True),
        (700, True),
    ]
    assert all(np.array_equal(chunk.samples, samples) for chunk in chunks)


def test_a_sink_of_another_type_is_explained(sink):
    socket, address = sink(zmq.PUSH)
    source = receive_gnuradio(address, TUNING, pull=True)
    next(source)
    socket.send(bytes(np.zeros(3, np.float32)))
    with pytest.raises(InputError, match="type to complex"):
        first_chunks(source, 1)

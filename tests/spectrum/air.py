"""A small simulated cell, as chunks, recordings and frames."""

import json
from functools import cache

import numpy as np

from xapp.sim.waveform import NR_20_MHZ, NrCell
from xapp.sim.waveform_jammers import Jammer
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import offline, wire
from xapp.spectrum.analyser import summarise
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.tuning import Tuning

RATE = NR_20_MHZ.sample_rate_hz
TUNING = Tuning(RATE, NR_20_MHZ.center_hz, gain_db=30.0)
NOISE = 0.003  # of full scale
TOKEN = "a-token-for-the-tests"


def air(seconds=0.04, jammer=None, jnr_db=10, *, load=None, seed=1, snr_db=20, skip=12_345):
    cell = NrCell(NR_20_MHZ, load=load, seed=seed, snr_db=snr_db)
    cell.read(skip)
    samples = cell.read(round(seconds * RATE))
    if jammer:
        samples += Jammer(jammer, jnr_db, cell, seed).samples(skip, len(samples))
    return samples * np.float32(NOISE)


@cache
def baseline(load=None):
    return offline.calibrate([Chunk(TUNING, 0, air(0.08, load=load, seed=100))])


def decisions(samples, known=None, tuning=TUNING):
    return list(offline.detect([Chunk(tuning, 0, samples.astype(np.complex64))], known or baseline()))


def tone(count, offset_hz, amplitude):
    return (amplitude * np.exp(2j * np.pi * offset_hz / RATE * np.arange(count))).astype(np.complex64)


@cache
def _summary(jammer):
    *_, (_, summary) = summarise([Chunk(TUNING, 0, air(0.02, jammer))])
    return wire.encode_summary(summary)


def frame(jammer=None, tuning=TUNING, **fields):
    return pb.Frame(tuning=wire.encode_tuning(tuning), summary=_summary(jammer), **fields)


def write_sigmf(stem, data, datatype="cf32_le", captures=None, **fields):
    stem.with_suffix(".sigmf-data").write_bytes(bytes(data))
    header = {"core:datatype": datatype, "core:version": "1.2.0", "core:sample_rate": RATE}
    header |= {f"core:{name}": value for name, value in fields.items()}
    captures = captures or [{"sample_start": 0, "frequency": TUNING.center_hz}]
    captures = [{f"core:{name}": value for name, value in capture.items()} for capture in captures]
    stem.with_suffix(".sigmf-meta").write_text(json.dumps({"global": header, "captures": captures, "annotations": []}))
    return stem.with_suffix(".sigmf-meta")

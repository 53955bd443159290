import dataclasses

import numpy as np
import pytest

from tests.spectrum.air import NOISE, RATE, TUNING, air, baseline, decisions, tone
from xapp.errors import InputError
from xapp.sim.waveform import NR_20_MHZ, NrCell, white_noise
from xapp.sim.waveform_jammers import Jammer
from xapp.spectrum import offline
from xapp.spectrum.iq.recording import read_recording
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.prefix import PrefixCanceller
from xapp.spectrum.tuning import Tuning

SLOT = NR_20_MHZ.slot_samples


def learn(samples, tuning=TUNING):
    return offline.calibrate([Chunk(tuning, 0, samples.astype(np.complex64))])


def flagged(samples, known=None, tuning=TUNING):
    return [decision.kind for decision in decisions(samples, known, tuning) if decision.jammed]


def fdd_at_full_load(seconds, seed):
    """Only the downlink slots of a TDD cell, so there is never a quiet moment."""
    slots = air(2 * seconds, load=1, seed=seed, skip=0).reshape(-1, 10, SLOT)[:, :5]
    return slots.ravel()


@pytest.mark.parametrize("load", [0, None, 1])
@pytest.mark.parametrize(
    ("kind", "jnr_db"), [("barrage", -3), ("partial_band", -3), ("tone", -10), ("chirp", 0), ("pulsed", 8), ("ssb", 12)]
)
def test_each_jammer_is_found_and_named_at_any_load(kind, jnr_db, load):
    last = decisions(air(0.045, kind, jnr_db, load=load))[-1]
    assert (last.jammed, last.kind) == (True, kind)
    assert last.score >= 1


@pytest.mark.parametrize("kind", ["barrage", "partial_band", "tone", "ssb"])
def test_the_band_is_the_jammers(kind):
    truth = np.array(Jammer(kind, 0, NrCell(NR_20_MHZ), seed=1).band_hz) + TUNING.center_hz
    found = decisions(air(0.045, kind, 15))[-1].band_hz
    assert found == pytest.approx(truth, abs=RATE / 1024 if kind == "tone" else 2 * RATE / 32)


@pytest.mark.parametrize(
    ("kind", "duty_cycle", "over_floor_db"), [("barrage", 1, 10), ("partial_band", 1, 17), ("pulsed", 0.1, 9)]
)
def test_duty_cycle_and_power_over_the_floor(kind, duty_cycle, over_floor_db):
    last = decisions(air(0.02, kind, 10, load=0.2))[-1]
    assert last.duty_cycle == pytest.approx(duty_cycle, abs=0.04)
    assert last.over_floor_db == pytest.approx(over_floor_db, abs=2)


@pytest.mark.parametrize("skip", range(0, 10 * SLOT, 19_000))
def test_full_load_after_an_idle_baseline_is_clean_at_any_phase_of_the_frame(skip):
    assert flagged(air(0.045, load=1, skip=skip), baseline(load=0)) == []


def test_traffic_that_leaves_no_quiet_moment_is_cancelled_by_its_prefix():
    samples = fdd_at_full_load(0.04, seed=2)
    assert flagged(samples) == []
    assert set(flagged(samples + air(0.04, "barrage", 20, load=0))) == {"barrage"}


def test_a_cell_with_an_unexpected_spacing_is_followed():
    low_band = Tuning(RATE, 1.8e9)  # where the guess is 15 kHz
    known = learn(air(0.04, load=0, snr_db=10), low_band)
    assert known.spacing_hz == 15e3
    assert flagged(fdd_at_full_load(0.04, seed=2), known, low_band) == []
    assert learn(air(0.04, load=0.5), low_band).spacing_hz == 30e3


def test_the_prefix_cancels_at_a_rate_that_is_no_multiple_of_the_spacing():
    from scipy.signal import resample

    samples = fdd_at_full_load(0.005, seed=2)
    resampled = resample(samples, 125_000).astype(np.complex64)  # 25 MS/s, as an X310 gives
    symbols = PrefixCanceller(25e6, 30e3).cancel(resampled, resampled)
    assert np.median(symbols.residual) < 0.03 * symbols.cell.mean()


def test_a_strong_sweep_in_step_with_the_cells_frame_is_found():
    samples = air(0.02)
    sweep = np.exp(2j * np.pi * np.cumsum(np.linspace(-0.35, 0.35, 2 * SLOT)))  # exactly 1 ms
    assert flagged(samples + 10 * NOISE * np.resize(sweep, len(samples)))


def test_one_spark_is_not_an_ssb_jammer():
    samples = air(0.06, load=0)
    samples[: 40 * SLOT] = air(0.02, "ssb", 20, load=0)
    assert flagged(samples) == []


def test_the_receivers_own_lines_are_learned():
    """UHD issue 211: an X310 shows a spike near DC with no antenna. It wanders a little."""
    count = round(0.04 * RATE)
    known = learn(air(seed=100) + tone(count, 300, 0.1) + tone(count, 5e6, 0.02))
    samples = air() + tone(count, 500, 0.12) + tone(count, 5.01e6, 0.02)
    assert flagged(samples, known) == []
    assert set(flagged(samples + tone(count, -3e6, NOISE), known)) == {"tone"}


def test_a_large_dc_offset_is_an_overloaded_receiver_and_no_tone():
    """UHD issue 892: a B210 can sit at 0.7 of full scale until it is retuned."""
    assert {(d.jammed, d.receiver) for d in decisions(air() + 0.7)} == {(False, "overloaded")}


def test_a_cell_that_clips_the_receiver_is_not_a_jammer_but_a_jammer_that_does_is():
    def clipped(samples):
        return samples.view(np.float32).clip(-1, 1).view(np.complex64)

    assert {(d.jammed, d.receiver) for d in decisions(clipped(air(load=1, snr_db=55)))} == {(False, "overloaded")}
    assert {(d.kind, d.receiver) for d in decisions(clipped(air(0.02, "barrage", 55)))} == {("barrage", "overloaded")}


@pytest.mark.parametrize("gain", [0.3, 0])
def test_a_receiver_that_hears_less_than_its_floor_is_deaf(gain):
    assert {(d.jammed, d.receiver) for d in decisions(air() * gain)} == {(False, "deaf")}


def test_noise_that_covers_the_guard_bands_too_is_found():
    samples = air(0.02)
    assert flagged(samples + NOISE * white_noise(len(samples), np.random.default_rng(0))) == ["barrage"]


def test_what_lies_outside_the_channel_is_ignored():
    samples = air(0.02)
    samples += tone(len(samples), 13e6, 10 * NOISE)
    assert flagged(samples) == ["tone"]
    assert flagged(samples, tuning=dataclasses.replace(TUNING, channel_hz=20e6)) == []


@pytest.mark.parametrize("kind", ["barrage", "partial_band", "tone", "chirp"])
def test_a_continuous_jammer_shows_within_20_ms_of_air_time(kind):
    onset = round(0.0213 * RATE)
    samples = np.concatenate([air(0.05)[:onset], air(0.05, kind, 3)[onset:]])
    assert 0 < next(d.end_s for d in decisions(samples) if d.jammed) - onset / RATE <= 0.02


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_scale_of_the_samples_does_not_matter(scale):
    known = learn(air(seed=100) * scale)
    assert flagged(air() * scale, known) == []
    assert flagged(air(0.02, "barrage") * scale, known) == ["barrage"]


def test_silence_teaches_nothing():
    with pytest.raises(InputError, match="all zero"):
        learn(np.zeros(round(0.02 * RATE)))


def test_real_lte_captures_are_clean_until_noise_is_added(shared_data):
    paths = sorted((shared_data / "iq/lte_hackrf").glob("*.sigmf-meta"))
    assert paths
    for path in paths:
        chunks = list(read_recording(path))
        tuning, (first, second) = chunks[0].tuning, np.split(np.concatenate([chunk.samples for chunk in chunks]), 2)
        known = learn(second, tuning)
        assert (known.spacing_hz, flagged(first, known, tuning)) == (15e3, []), path.name
        noise = white_noise(len(first), np.random.default_rng(0)) * np.std(first) * 10 ** (-8 / 20)
        assert "barrage" in flagged(first + noise, known, tuning), path.name


@pytest.mark.parametrize("name", ["nr_n78_x300/n78_idle", "nbiot_uplink/V16-beacon-NB-IoT-uplink"])
def test_a_short_recording_with_a_huge_spur_and_a_slow_one_are_clean(shared_data, name):
    path = shared_data / "iq" / f"{name}.sigmf-meta"
    found = list(offline.detect(read_recording(path), offline.calibrate(read_recording(path))))
    assert found
    assert not any(decision.jammed for decision in found)

import numpy as np
import pytest

from xapp.sim.waveform import NR_20_MHZ, NR_100_MHZ, NrCell
from xapp.sim.waveform_jammers import JAMMER_KINDS, Jammer

SLOT = NR_20_MHZ.slot_samples


def power(samples, axis=None):
    return np.mean(np.abs(samples) ** 2, axis=axis)


def test_the_numerology_is_that_of_ts_38_211():
    assert (NR_100_MHZ.sample_rate_hz, NR_100_MHZ.bandwidth_hz) == (122.88e6, 98.28e6)
    assert (
        np.diff([NR_100_MHZ.symbol_start(symbol) for symbol in range(15)]).tolist() == [4096 + 352] + [4096 + 288] * 13
    )


def test_an_idle_cell_sends_only_its_ssb_every_20_ms_over_unit_noise():
    slots = power(NrCell(NR_20_MHZ, load=0).read(80 * SLOT).reshape(80, -1), axis=1)
    assert np.flatnonzero(slots > 1.5).tolist() == [0, 40]
    assert np.median(slots) == pytest.approx(1, abs=0.02)


def test_a_full_cell_is_silent_only_in_the_guard_period():
    slots = NrCell(NR_20_MHZ, load=1).read(10 * SLOT).reshape(10, -1)
    assert power(slots[:7], axis=1).min() > 20
    assert power(slots[7, NR_20_MHZ.symbol_start(6) : NR_20_MHZ.symbol_start(13)]) == pytest.approx(1, abs=0.05)


def test_the_stream_does_not_depend_on_how_it_is_read():
    whole, cell = NrCell(NR_20_MHZ, seed=3).read(50_000), NrCell(NR_20_MHZ, seed=3)
    assert np.array_equal(np.concatenate([cell.read(count) for count in (1, 20_000, 29_999)]), whole)


@pytest.mark.parametrize("kind", JAMMER_KINDS)
def test_a_jammer_has_its_stated_power_while_on_and_follows_the_cells_clock(kind):
    jammer = Jammer(kind, 10, NrCell(NR_20_MHZ))
    samples = jammer.samples(0, 40 * SLOT)
    on = samples[samples != 0]
    assert power(on) == pytest.approx(10 * NR_20_MHZ.bandwidth_hz / NR_20_MHZ.sample_rate_hz, rel=0.1)
    assert len(on) / len(samples) == pytest.approx({"pulsed": 0.1, "ssb": 4 / 560}.get(kind, 1), rel=0.05)
    assert np.array_equal(jammer.samples(3000, 9000), samples[3000:12_000])

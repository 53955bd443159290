"""One watchdog's frames over time, on a hand-set clock."""

import dataclasses
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.spectrum.air import RATE, TOKEN, TUNING, air, baseline, frame
from xapp.errors import InputError
from xapp.spectrum import frames_pb2 as pb
from xapp.spectrum import wire
from xapp.spectrum.analyser import spectrograms
from xapp.spectrum.baseline import FILE_NAME, Baseline, Learner
from xapp.spectrum.intake import Intake
from xapp.spectrum.iq.stream import Chunk
from xapp.spectrum.monitor import Monitor
from xapp.spectrum.settings import SidecarSettings
from xapp.spectrum.waterfall import Waterfall


class Site:
    def __init__(self, folder=None, relearn=False, **settings):
        self.intake = Intake("roof", SidecarSettings(token=TOKEN, state=folder, **settings), None, relearn=relearn)
        self.now = 0.0

    def send(self, message, count=1, period_s=0.05):
        """The state after each frame, or the refusal."""
        answers = []
        for _ in range(count):
            self.now += period_s
            reply = self.intake.take(message, message.ByteSize(), self.now)
            answers.append(reply.refusal or wire.state_name(reply.verdict))
        return answers


@pytest.fixture
def site(tmp_path):
    baseline().save(tmp_path / "roof")
    return Site(tmp_path)


def plain(density, **fields):
    return pb.Frame(tuning=wire.encode_tuning(TUNING), spectrogram=wire.encode_spectrogram(density, **fields))


def louder(gain_db):
    summary = wire.decode_summary(frame().summary, 0)
    gain = np.float32(10 ** (gain_db / 10))
    residual = dataclasses.replace(summary.residual, mean=summary.residual.mean * gain)
    return dataclasses.replace(summary, floor=summary.floor * gain, residual=residual)


def test_a_jammer_is_confirmed_within_a_second_and_released_after_it_stops(site):
    assert set(site.send(frame(), 30)) == {"clean"}
    assert site.send(frame("barrage"), 15)[::7] == ["suspect", "suspect", "jammed"]
    assert site.intake.due_report(site.now).verdict.kind == "barrage"
    assert site.send(frame(), 21)[::10] == ["jammed", "jammed", "clean"]


def test_short_bursts_are_never_confirmed(site):
    states = [state for _ in range(5) for state in site.send(frame("barrage"), 6) + site.send(frame(), 10)]
    assert set(states) == {"suspect", "clean"}


def test_a_baseline_is_learned_kept_and_used_after_a_restart(tmp_path):
    assert Site(tmp_path, learn_s=0.1).send(frame(), 7) == ["learning"] * 5 + ["clean"] * 2
    assert Site(tmp_path).send(frame("tone"), 30)[-1] == "jammed"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sample_rate_hz": 25e6}, "sample rate is"),
        ({"center_hz": 3.5e9}, "frequency is"),
        ({"gain_db": 40}, "gain is 40 dB"),
    ],
)
def test_a_retuned_radio_is_refused_until_it_relearns(site, tmp_path, change, message):
    retuned = frame(tuning=dataclasses.replace(TUNING, **change))
    assert message in site.send(retuned)[0]
    assert wire.state_name(site.intake.due_report(site.now).verdict) == "refused"
    assert Site(tmp_path, relearn=True, learn_s=0.04).send(retuned, 3)[-1] == "clean"
    assert Site(tmp_path).send(retuned) == ["clean"]


def test_a_baseline_written_while_it_runs_is_adopted_and_not_overwritten(site, tmp_path):
    site.send(frame())
    moved = dataclasses.replace(TUNING, center_hz=3.5e9)
    dataclasses.replace(baseline(), tuning=moved).save(tmp_path / "roof")
    assert site.send(frame(tuning=moved), 3, period_s=40) == ["clean"] * 3
    assert Baseline.load(tmp_path / "roof").tuning == moved


def test_a_damaged_baseline_is_reported_and_left_alone(site, tmp_path):
    path = tmp_path / "roof" / FILE_NAME
    path.write_bytes(damaged := path.read_bytes()[:500])
    assert "not a usable baseline" in site.send(frame())[0]
    assert path.read_bytes() == damaged
    with pytest.raises(InputError, match="holds no baseline"):
        Baseline.load(tmp_path)


def test_a_warming_receiver_is_followed_but_a_creeping_jammer_is_found():
    monitor = Monitor(baseline(), learn_s=1)
    jammed = [monitor.decide(louder(0.008 * second), TUNING, second).jammed for second in range(450)]
    assert not any(jammed[:250])
    assert all(jammed[-50:])


def test_a_small_step_in_gain_is_never_confirmed_and_is_soon_absorbed(site):
    step = pb.Frame(tuning=wire.encode_tuning(TUNING), summary=wire.encode_summary(louder(0.7)))
    states = site.send(step, 80, period_s=1)
    assert (states[0], states[-1], "jammed" in states) == ("suspect", "clean", False)


def test_plain_spectrograms_teach_a_baseline_and_get_verdicts():
    def states(samples):
        return [site.send(plain(density))[0] for *_, density in spectrograms([Chunk(TUNING, 0, samples)])]

    site = Site()
    clean = states(air(0.6))
    assert (clean[0], set(clean[135:])) == ("learning", {"clean"})
    assert states(air(0.2, "partial_band", 0))[-1] == "jammed"
    assert "learned from plain spectrograms" in site.send(frame())[0]


@pytest.mark.parametrize(
    ("density", "message"),
    [
        (np.ones((1024, 100)), "is 1024 x 100, and must be 100 x 1024"),
        (np.full((100, 1024), np.nan), "not finite"),
        (np.full((100, 1024), -120.0), "linear power, not dB"),
        (np.ones((100, 1024)), "learned from IQ"),
    ],
)
def test_bad_spectrograms_are_refused_with_the_reason(site, density, message):
    assert message in site.send(plain(density))[0]


def test_doubles_and_empty_frames_are_refused(site):
    message = plain(np.ones((100, 1024)))
    message.spectrogram.density *= 2
    assert "has 819200 bytes, and 100 x 1024 float32 take 409600" in site.send(message)[0]
    assert "sample rate is 0 Hz" in site.send(pb.Frame())[0]
    assert "neither" in site.send(pb.Frame(tuning=message.tuning))[0]


@given(
    st.sampled_from(["floor", "lines", "rhythm", "level", "residual", "burst", "pulse"]),
    st.binary(min_size=1, max_size=8),
    st.booleans(),
)
def test_a_damaged_summary_gets_a_refusal_or_a_finite_verdict(field, pattern, same_length):
    site, message = Site(learn_s=0.01), frame()
    site.send(message)
    length = len(getattr(message.summary, field)) if same_length else len(pattern)
    setattr(message.summary, field, (pattern * length)[:length])
    with np.errstate(all="ignore"):
        reply = site.intake.take(message, 1, 1.0)
    assert reply.refusal or np.isfinite([reply.verdict.score, reply.verdict.over_floor_db]).all()


@pytest.mark.parametrize(
    ("limit", "message"), [({"max_frames_per_s": 2}, "2 frames"), ({"max_megabytes_per_s": 0.04}, "0.04 MB")]
)
def test_a_flood_is_refused_and_the_watchdog_is_heard_again_later(limit, message):
    site = Site(**limit)
    answers = site.send(frame(), 20, period_s=0.001)
    assert (answers[0], answers[-1]) == ("learning", f"more than {message} a second")
    assert site.send(frame(), period_s=1) == ["learning"]


def test_pictures_alone_do_not_keep_a_verdict_fresh(site):
    picture = plain(np.ones((100, 1024)), beside_summaries=True)
    site.send(frame())
    site.send(picture)
    assert site.intake.due_report(site.now).HasField("picture")
    site.send(picture, period_s=3)
    assert site.intake.due_report(site.now) is None


def test_learning_holds_a_bounded_number_of_summaries():
    learner, summary = Learner(TUNING), louder(0)
    for _ in range(5000):
        learner.add(summary)
    assert len(learner._kept) < 512
    assert learner.baseline().air_time_s == pytest.approx(100)


def test_a_picture_survives_storage_and_shows_a_tone_where_it_is():
    density = np.full((100, 1024), 1e-6 / RATE, np.float32)
    density[:, 768:772] *= 1000
    stored = Waterfall.from_bytes(Waterfall.of(density, TUNING, "roof", 12.5).to_bytes())
    assert (stored.watchdog, stored.time) == ("roof", 12.5)
    assert stored.power_db[0, [0, 192]] == pytest.approx([-60, -30], abs=0.3)
    lightness = np.array(Image.open(io.BytesIO(stored.png())).convert("L"))
    assert (lightness.shape, lightness[0].argmax()) == ((100, 256), 192)

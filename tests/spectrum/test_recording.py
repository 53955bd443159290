import json
import tarfile
import tracemalloc

import numpy as np
import pytest
import sigmf

from tests.spectrum.air import RATE, air, write_sigmf
from xapp.errors import InputError
from xapp.spectrum.iq.recording import Stated, read_recording

NUMBERS = [f"{number}_{order}e" for number in ("f32", "f64", "i32", "i16", "u32", "u16") for order in "lb"] + [
    "i8",
    "u8",
]
SAMPLES = np.arange(1, 201, dtype=np.float32).view(np.complex64) / 256


def read(path, **stated):
    return np.concatenate([chunk.samples for chunk in read_recording(path, Stated(**stated))])


@pytest.mark.parametrize("form", "cr")
@pytest.mark.parametrize("number", NUMBERS)
def test_every_datatype_has_full_scale_at_one_as_in_the_sigmf_library(tmp_path, form, number):
    """sigmf-python issue 60: two ways of reading scaled integers differently."""
    dtype = np.dtype(f"{'>' if number.endswith('be') else '<'}{number[0]}{int(number[1:].split('_')[0]) // 8}")
    values = np.array([-1, 0.5, 0, -0.25])
    full_scale = 1 if dtype.kind == "f" else 2 ** (8 * dtype.itemsize - 1)
    path = write_sigmf(tmp_path / "x", ((values + (dtype.kind == "u")) * full_scale).astype(dtype), form + number)
    assert read(path).tolist() == ([-1 + 0.5j, -0.25j] if form == "c" else values.tolist())
    assert read(path) == pytest.approx(sigmf.fromfile(str(path)).read_samples())


def test_header_bytes_are_skipped_in_every_capture(tmp_path):
    """SigMF issue 205."""
    data = b"HEADER" + bytes(SAMPLES[:40]) + b"abc" + bytes(SAMPLES[40:]) + b"end of file"
    captures = [{"sample_start": 0, "header_bytes": 6}, {"sample_start": 40, "header_bytes": 3}]
    assert read(write_sigmf(tmp_path / "x", data, captures=captures, trailing_bytes=11)).tolist() == SAMPLES.tolist()


def test_single_floats_labelled_as_double_are_refused_and_can_be_overridden(tmp_path):
    """SigMF issue 266."""
    samples = air(0.001)
    path = write_sigmf(tmp_path / "x", samples, "cf64_le")
    with pytest.raises(InputError, match=r"holds 32-bit ones.*--datatype"):
        read(path)
    assert np.array_equal(read(path, datatype="cf32"), samples)


@pytest.mark.parametrize("scale", [1, 1 / 3, 1000])
def test_true_doubles_are_not_mistaken_for_singles(tmp_path, scale):
    samples = air(0.001).astype(np.complex128) * scale
    assert read(write_sigmf(tmp_path / "x", samples, "cf64_le")) == pytest.approx(samples)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_absurd_values_are_refused(tmp_path, value):
    with pytest.raises(InputError, match="not finite or absurdly large"):
        read(write_sigmf(tmp_path / "x", np.append(SAMPLES, np.complex64(value))))


def test_a_new_capture_is_a_gap_unless_its_global_index_follows_on(tmp_path):
    captures = [
        {"sample_start": 0, "frequency": 1e9},
        {"sample_start": 20, "global_index": 20},
        {"sample_start": 40, "global_index": 90},
        {"sample_start": 60, "frequency": 2e9},
    ]
    chunks = read_recording(write_sigmf(tmp_path / "x", SAMPLES, captures=captures))
    found = [(chunk.position, chunk.after_gap, chunk.tuning.center_hz) for chunk in chunks]
    assert found == [(0, False, 1e9), (20, False, 1e9), (40, True, 1e9), (60, True, 2e9)]


def test_a_recording_is_found_by_either_file_its_stem_or_its_archive(tmp_path):
    meta = write_sigmf(tmp_path / "x", SAMPLES)
    for name, mode in (("all.sigmf", "w"), ("all.sigmf.gz", "w:gz")):
        with tarfile.open(tmp_path / name, mode) as archive:
            for file in (meta, meta.with_suffix(".sigmf-data")):
                archive.add(file, f"x/{file.name}")
    for name in ("x.sigmf-meta", "x.sigmf-data", "x", "all.sigmf", "all.sigmf.gz"):
        assert read(tmp_path / name).tolist() == SAMPLES.tolist()


def test_metadata_saved_by_notepad_and_half_a_sample_at_the_end(tmp_path):
    meta = write_sigmf(tmp_path / "x", bytes(SAMPLES) + b"half")
    meta.write_text(meta.read_text(), "utf-8-sig")
    assert read(meta).tolist() == SAMPLES.tolist()


def test_the_first_of_several_channels_is_read(tmp_path):
    assert read(write_sigmf(tmp_path / "x", SAMPLES, num_channels=2)).tolist() == SAMPLES[::2].tolist()


@pytest.mark.parametrize(
    ("name", "dtype", "half"), [("x.cf32", "<f4", 0.5), ("x.ci16", "<i2", 16384), ("x.cs8", "i1", 64)]
)
def test_raw_files_are_typed_by_their_extension(tmp_path, name, dtype, half):
    np.array([half, -half], dtype).tofile(tmp_path / name)
    assert read(tmp_path / name, sample_rate_hz=1e6).tolist() == [0.5 - 0.5j]
    with pytest.raises(InputError, match="--rate"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ("not json", "not SigMF metadata"),
        ([], "no `global`"),
        ({"global": {"core:datatype": "cf32_le"}}, "does not state its sample rate"),
        ({"global": {"core:datatype": "cq7", "core:sample_rate": 1e6}}, "not a datatype"),
        ({"global": {"core:datatype": "ci8", "core:sample_rate": "fast"}}, "must be a number"),
        ({"global": {"core:datatype": "ci8", "core:sample_rate": 19.2}}, "give it in Hz"),
        ({"global": {"core:datatype": "ci8", "core:sample_rate": 1e6}, "captures": [3]}, "list of objects"),
        ({"global": {"core:datatype": "ci8", "core:dataset": "gone.bin"}}, "gone.bin: No such file"),
    ],
)
def test_bad_metadata_is_explained(tmp_path, metadata, message):
    path = write_sigmf(tmp_path / "x", SAMPLES)
    path.write_text(metadata if isinstance(metadata, str) else json.dumps(metadata))
    with pytest.raises(InputError, match=message):
        read(path)


def test_memory_does_not_grow_with_the_file(tmp_path):
    with (tmp_path / "x.ci8").open("wb") as file:
        file.truncate(40_000_000)
    tracemalloc.start()
    count = sum(len(chunk.samples) for chunk in read_recording(tmp_path / "x.ci8", Stated(sample_rate_hz=RATE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000_000
    assert peak < 5_000_000

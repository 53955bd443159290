import subprocess
import sys

import pytest

from xapp.detect.model import Model
from xapp.errors import InputError
from xapp.store.model_dir import save_model

HEAVY = {"numpy", "numba", "pandas", "pydantic", "fastapi", "torch"}


def jamwatch(*words, **options):
    return subprocess.run([sys.executable, "-m", "xapp", *words], stderr=subprocess.PIPE, text=True, **options)


def test_the_command_line_loads_no_heavy_library_before_a_command_runs():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, xapp.cli; print(*sys.modules)"], text=True)
    assert HEAVY.isdisjoint(loaded.split())


def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = jamwatch("settings", stdout=full)
    assert (done.returncode, done.stderr) == (1, "jamwatch: No space left on device\n")


def test_a_file_name_cannot_steer_the_terminal():
    done = jamwatch("decode", "no\x1b[2Jsuch")
    assert done.returncode == 2
    assert "\x1b" not in done.stderr


def test_a_model_never_replaces_another_programs_manifest(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a browser extension"}')
    with pytest.raises(InputError, match="holds other files"):
        save_model(Model(), tmp_path)

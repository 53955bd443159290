"""A model as a directory: `manifest.json` beside the JSON, NumPy and ONNX files of its parts."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from xapp.detect.detector import Detector
from xapp.detect.forest import Forest
from xapp.detect.lstm import Lstm
from xapp.detect.model import SITE_FILE, Model, Site
from xapp.errors import InputError
from xapp.explain.network import Network

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
LARGEST_FILE_BYTES = 512 * 2**20
DETECTOR_TYPES = (Forest, Lstm)

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"  # wheel or checkout


def load_model(folder: Path | None) -> Model:
    """None is the shipped model, which also supplies the detectors to a folder that has none."""
    manifest, files = _read(folder or SHIPPED)
    detectors = _detectors(files) or _detectors(_read(SHIPPED)[1])
    has_network = folder is not None and any(name.startswith("network.") for name in files)
    return Model(
        site=Site.from_bytes(files[SITE_FILE]) if SITE_FILE in files else Site(),
        detectors=detectors,
        network=Network.from_files(files) if has_network else Network.default(),
        provenance=manifest.get("provenance", {}),
    )


def check_destination(folder: Path) -> None:
    """Refuse a place where saving would overwrite anything but an older model."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a model needs a folder")
    if folder.is_dir() and any(folder.iterdir()) and not _holds_a_model(folder):
        raise InputError(f"{folder} holds other files and no model; choose a new or empty folder")


def save_model(model: Model, folder: Path) -> None:
    check_destination(folder)
    files = model.to_files()
    if folder.resolve() == SHIPPED.resolve():  # whose network is the package's own
        files = {name: content for name, content in files.items() if not name.startswith("network.")}
    manifest = {
        "format_version": FORMAT_VERSION,
        "version": model.version,
        "files": sorted(files),
        "kpis": {cell: model.site.kpis(cell) for cell in model.site.names},
        "provenance": model.provenance,
    }
    files[MANIFEST] = json.dumps(manifest, indent=2).encode() + b"\n"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:  # a full disk leaves the old model whole
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                shutil.move(Path(staging, name), folder / name)
    except OSError as error:
        raise InputError(f"the model cannot be written to {folder}: {error.strerror}") from error


def _holds_a_model(folder: Path) -> bool:
    try:
        return {"format_version", "files", "provenance"} <= set(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def _detectors(files: dict[str, bytes]) -> tuple[Detector, ...]:
    return tuple(kind.from_files(files) for kind in DETECTOR_TYPES if f"{kind.name}.json" in files)


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, paths = manifest["format_version"], [folder / Path(name).name for name in manifest["files"]]
        if version != FORMAT_VERSION:
            raise ValueError(f"its format is version {version}, and this release reads {FORMAT_VERSION}")
        if large := [path.name for path in paths if path.stat().st_size > LARGEST_FILE_BYTES]:
            raise ValueError(f"{large[0]} is over {LARGEST_FILE_BYTES >> 20} MB")
        return manifest, {path.name: path.read_bytes() for path in paths}
    except OSError as error:
        raise InputError(f"{folder} is no usable model: {error.filename}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is no usable model: {MANIFEST}: {error}") from error

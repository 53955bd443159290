"""The settings of `jamwatch run`, and where they come from.

Later sources win, key by key: the descriptor's `controls`, a file, JAMWATCH_* variables, flags.
"""

import difflib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from xapp.api.settings import ApiSettings
from xapp.detect.settings import DetectSettings
from xapp.errors import InputError
from xapp.ric.settings import RicSettings
from xapp.service.settings import LimitSettings, WebhookSettings
from xapp.sources.settings import Cells, Feeds, RecordSettings
from xapp.spectrum.settings import SpectrumSettings
from xapp.store.settings import StoreSettings

PREFIX = "JAMWATCH_"
FILE_VARIABLE = "JAMWATCH_CONFIG"
DESCRIPTOR_FILE = "config-file.json"
LARGEST_FILE_BYTES = 1 << 20  # as for a ConfigMap
MOST_VALUES = 20_000  # YAML aliases can make a small file huge


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    model: Path | None = Field(
        default=None, description="A folder from `calibrate` or `train`. Unset: the shipped model."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The least that is logged."
    )
    shards: int = Field(
        default=1, ge=1, le=64, description="Instances that divide the E2 nodes. More than one needs Redis."
    )
    shard: int = Field(default=0, ge=0, description="Which of them this is, from 0.")
    detect: DetectSettings = Field(default_factory=DetectSettings, description="Detection.")
    ric: RicSettings = Field(default_factory=RicSettings, description="The RIC: subscriptions, RMR, A1 and alarms.")
    feeds: Feeds = Field(default_factory=list, description="Metrics feeds of gNBs.")
    cells: Cells = Field(
        default_factory=dict, description="Names for cells, each with the keys under which sources report it."
    )
    record: RecordSettings = Field(default_factory=RecordSettings, description="Recording the input, for a replay.")
    spectrum: SpectrumSettings = Field(default_factory=SpectrumSettings, description="The spectrum watchdogs.")
    api: ApiSettings = Field(default_factory=ApiSettings, description="The REST API and the dashboard.")
    webhook: WebhookSettings = Field(default_factory=WebhookSettings, description="Notifications to your own URL.")
    store: StoreSettings = Field(default_factory=StoreSettings, description="Where state is kept.")
    limits: LimitSettings = Field(default_factory=LimitSettings, description="Bounds on cells and memory.")

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: Any) -> Any:
        return level.lower() if isinstance(level, str) else level

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard >= self.shards:
            raise ValueError(f"shard must be below shards, which is {self.shards}")
        return self


@dataclass(frozen=True)
class Sources:
    file: Path | None = None
    overrides: Sequence[str] = ()  # section.key=value
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)

    def read(self) -> dict[Path, bytes]:
        """The content of the files. A ConfigMap changes by swapping links, so content is all that can be compared."""
        return {path: _read(path) for path in self._paths()}

    def load(self, contents: Mapping[Path, bytes] | None = None) -> Settings:
        values: dict[str, Any] = {}
        for path, content in (self.read() if contents is None else contents).items():
            document = _parse(path, content)
            if document.keys() & {"controls", "containers", "messaging"}:
                document = document.get("controls") or {}
            if not isinstance(document, dict):
                raise InputError(f"{path}: controls must be an object")
            values = _merged(values, document)
        for keys, text in self._assignments():
            values = _merged(values, _nested(keys, text))
        try:
            return Settings.model_validate(values)
        except ValidationError as error:
            raise InputError("; ".join(map(_describe, error.errors()))) from None

    def ignored_variables(self) -> list[str]:
        """JAMWATCH_* variables that set nothing. Kubernetes adds some for a Service of that name."""
        others = (FILE_VARIABLE, *(PREFIX + name for name in ("SIDECAR_", "WATCHDOG_", "SERVICE_", "PORT_")))
        return [
            name
            for name in self.environment
            if name.startswith(PREFIX) and not name.startswith(others) and _keys(name)[0] not in Settings.model_fields
        ]

    def _paths(self) -> Iterator[Path]:
        if mounted := self.environment.get("XAPP_DESCRIPTOR_PATH"):
            path = Path(mounted, DESCRIPTOR_FILE) if Path(mounted).is_dir() else Path(mounted)
            if path.exists():
                yield path
        if file := self.file or self.environment.get(FILE_VARIABLE):
            yield Path(file)

    def _assignments(self) -> Iterator[tuple[list[str], str]]:
        for name, text in sorted(self.environment.items()):
            if name.startswith(PREFIX) and text and _keys(name)[0] in Settings.model_fields:
                yield _keys(name), text
        for override in self.overrides:
            key, equals, text = override.partition("=")
            if not equals:
                raise InputError(f"--set needs KEY=VALUE, such as api.port=8081; {key} has no value")
            yield key.strip().split("."), text


def load_settings(file: Path | None = None, overrides: Sequence[str] = ()) -> Settings:
    return Sources(file, overrides).load()


def each_setting(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Dotted name, value as JSON with secrets masked, and description."""
    values = section.model_dump(mode="json")
    for name, about in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), BaseModel):
            yield from each_setting(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, values[name], about.description or ""


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as text for the settings' own types, so that a cell named 010 or `no` keeps its name."""

    values_left = MOST_VALUES

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        self.values_left -= 1
        if self.values_left < 0:
            raise ValueError(f"it has over {MOST_VALUES} values")
        self.constructed_objects.pop(node, None)
        if isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("null", "~"):
            return None
        if isinstance(node, yaml.MappingNode):
            pairs = [(key, value) for key, value in node.value if value.value != "" or value.style]
            return _unique([(self.construct_scalar(key), self.construct_object(value)) for key, value in pairs])
        return super().construct_object(node, deep)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > LARGEST_FILE_BYTES:
        raise InputError(f"{path} is over {LARGEST_FILE_BYTES >> 20} MB, too large for settings")
    return content


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    try:
        if path.suffix.lower() == ".json":
            document = json.loads(content, object_pairs_hook=_unique)
        else:
            document = yaml.load(content, _TextLoader) or {}
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a secret
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected YAML or JSON with settings such as `log_level: info`")
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key} is given twice")
        mapping[key] = value
    return mapping


def _keys(variable: str) -> list[str]:
    return variable.removeprefix(PREFIX).lower().split("__")


def _nested(keys: list[str], text: str) -> dict[str, Any]:
    """A list, an object or null is written in JSON. Anything else is text for the setting's own type."""
    try:
        value: Any = json.loads(text) if text.startswith(("[", "{")) or text == "null" else text
    except ValueError:
        value = text  # such as an IPv6 address in brackets
    for key in reversed(keys):
        value = {key: value}
    return dict(value)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }


def _describe(error: ErrorDetails) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = [key for key, _, _ in each_setting(Settings.model_construct())]
        similar = [key for key in known if key.endswith(f".{name}")] or difflib.get_close_matches(name, known, n=1)
        return f"{name} is not a setting" + (f" (did you mean {similar[0]}?)" if similar else "")
    return f"{name or 'settings'}: {error['msg'].removeprefix('Value error, ')}"

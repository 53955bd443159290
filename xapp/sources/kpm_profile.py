"""Vendor profiles: which KPM measurements make each KPI, and what a stack must not be asked. They are YAML files."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from xapp.e2.columns import Column
from xapp.errors import InputError
from xapp.kpi import KPI_NAMES
from xapp.yaml_text import read_yaml

SHIPPED = Path(__file__).with_name("kpm_profiles")
DEFAULT_PROFILE = "standard"
MAX_BINS = 1024
_NOT_INHERITED = ("recognised_by", "offers_only")
_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)

Name = Annotated[str, Field(pattern=r"^[ -~]{1,150}$")]
BinRange = tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(le=65535)]]


@dataclass(frozen=True, config=_STRICT)
class Bins:
    value: Literal["x", "y", "z"]  # the axis whose index is the value
    x: BinRange | None = None
    y: BinRange | None = None
    z: BinRange | None = None

    def __post_init__(self) -> None:
        if self.value_label not in self.axes:
            raise ValueError(f"give the first and last bin of axis {self.value}")
        count = 1
        for axis in self.axes.values():
            count *= len(axis)
        if not 1 <= count <= MAX_BINS:
            raise ValueError(f"a distribution has 1 to {MAX_BINS} bins, not {count}")

    @property
    def value_label(self) -> str:
        return f"distBin{self.value.upper()}"

    @property
    def axes(self) -> dict[str, range]:
        ranges = {"distBinX": self.x, "distBinY": self.y, "distBinZ": self.z}
        return {label: range(bins[0], bins[1] + 1) for label, bins in ranges.items() if bins}


@dataclass(frozen=True, config=_STRICT)
class Rule:
    measurement: Name
    over: Name | None = None
    bins: Bins | None = None
    per_second: bool = False
    scale: float = 1.0
    offset: float = 0.0
    running_total: bool = False  # the node counts from its start, not for the period
    zero_is_missing: bool = False

    def __post_init__(self) -> None:
        if bool(self.over) + bool(self.bins) + self.per_second > 1:
            raise ValueError("use only one of over, bins and per_second")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.measurement, self.over) if self.over else (self.measurement,)

    def columns(self) -> tuple[Column, ...]:
        """What to subscribe to."""
        if not self.bins:
            return tuple(Column(name) for name in self.names)
        axes = self.bins.axes
        return tuple(Column(self.measurement, tuple(zip(axes, bins, strict=True))) for bins in product(*axes.values()))


@dataclass(frozen=True, eq=False, config=_STRICT)
class Profile:
    name: str
    format: Literal["1"]
    kpis: dict[str, tuple[Rule, ...]] = field(default_factory=dict)
    recognised_by: tuple[str, ...] = ()  # glob patterns: the node has one of these measurements
    offers_only: tuple[str, ...] = ()  # glob patterns: its function definition lists nothing else
    connected_ues: Name | None = None
    heartbeat: Rule | None = None  # what to ask of the cell if nothing else would be
    shortest_period_ms: int = 1
    filters_by_slice: bool = True
    discard_first_report: bool = False
    feed: str | None = None  # where this stack publishes the KPIs that KPM lacks
    throughput_needs: str | None = None  # the gNB setting without which throughput stays 0

    def __post_init__(self) -> None:
        if unknown := [kpi for kpi in self.kpis if kpi not in KPI_NAMES]:
            raise ValueError(f"{unknown[0]!r} is not a KPI; they are {', '.join(KPI_NAMES)}")

    def rules(self) -> Iterator[tuple[str, tuple[Rule, ...]]]:
        """Every KPI in order of priority, with its rules in order of preference."""
        for kpi in dict.fromkeys([*self.kpis, *KPI_NAMES]):
            yield kpi, (Rule(vendor_name(kpi)), Rule(kpi), *self.kpis.get(kpi, ()))


def vendor_name(kpi: str) -> str:
    """The measurement by which any node can send a KPI in our own unit, such as VS.PuschSnr."""
    return "VS." + kpi.title().replace("_", "")


def recognise(profiles: Mapping[str, Profile], names: Collection[str], *, is_whole_offer: bool) -> Profile:
    """The profile of a node with these measurements. The user's own profiles are tried first."""
    for profile in profiles.values():
        if any(_matches(name, profile.recognised_by) for name in names):
            return profile
        if is_whole_offer and profile.offers_only and all(_matches(name, profile.offers_only) for name in names):
            return profile
    return profiles[DEFAULT_PROFILE]


def load_profiles(folder: Path | None = None) -> dict[str, Profile]:
    """The shipped profiles and those in `folder`, each named after its file. One of the same name replaces ours."""
    shipped = _resolve(SHIPPED, {})
    own = _resolve(folder, shipped) if folder else {}
    documents = own | {name: document for name, document in shipped.items() if name not in own}
    return {name: _validate(path, document) for name, (path, document) in documents.items()}


_Documents = dict[str, tuple[Path, dict[str, Any]]]


def _resolve(folder: Path, shipped: _Documents) -> _Documents:
    if not folder.is_dir():
        raise InputError(f"the KPM profile folder {folder} does not exist")
    files = {path.stem: path for path in sorted(folder.glob("[!.]*")) if path.suffix in (".yaml", ".yml")}

    def merged(name: str, children: tuple[str, ...]) -> dict[str, Any]:
        document = _read(files[name])
        parent_name = document.pop("extends", None)
        if parent_name is None:
            return document
        if str(parent_name) in files and parent_name not in (name, *children):
            parent = merged(parent_name, (name, *children))
        elif str(parent_name) in shipped:
            parent = shipped[parent_name][1]
        else:
            raise InputError(f"{files[name]}: it extends {parent_name!r}, which is unknown or extends it in turn")
        inherited = {key: value for key, value in parent.items() if parent_name == name or key not in _NOT_INHERITED}
        return inherited | document | {"kpis": parent.get("kpis", {}) | document.get("kpis", {})}

    return {name: (path, merged(name, ())) for name, path in files.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        document = read_yaml(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(document, dict) or not isinstance(document.get("kpis", {}), dict):
        raise InputError(f"{path}: a profile is a mapping, with a mapping of KPIs under `kpis`")
    return document


def _validate(path: Path, document: dict[str, Any]) -> Profile:
    try:
        return TypeAdapter(Profile).validate_python(document | {"name": path.stem})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc'])) or 'profile'}: {first['msg']}") from None


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)

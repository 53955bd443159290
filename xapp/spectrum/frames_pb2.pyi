from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Air(_message.Message):
    __slots__ = ["coverage", "dropped_frames", "overflows"]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FRAMES_FIELD_NUMBER: _ClassVar[int]
    OVERFLOWS_FIELD_NUMBER: _ClassVar[int]
    coverage: float
    dropped_frames: int
    overflows: int
    def __init__(self, coverage: _Optional[float] = ..., overflows: _Optional[int] = ..., dropped_frames: _Optional[int] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ["air", "sequence", "spectrogram", "start_s", "summary", "tuning"]
    AIR_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SPECTROGRAM_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    air: Air
    sequence: int
    spectrogram: Spectrogram
    start_s: float
    summary: Summary
    tuning: Tuning
    def __init__(self, sequence: _Optional[int] = ..., tuning: _Optional[_Union[Tuning, _Mapping]] = ..., start_s: _Optional[float] = ..., air: _Optional[_Union[Air, _Mapping]] = ..., spectrogram: _Optional[_Union[Spectrogram, _Mapping]] = ..., summary: _Optional[_Union[Summary, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ["name", "proof", "relearn"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    RELEARN_FIELD_NUMBER: _ClassVar[int]
    name: str
    proof: bytes
    relearn: bool
    def __init__(self, name: _Optional[str] = ..., proof: _Optional[bytes] = ..., relearn: bool = ...) -> None: ...

class Picture(_message.Message):
    __slots__ = ["center_hz", "columns", "duration_s", "format", "levels", "lowest_db", "sample_rate_hz", "time", "watchdog"]
    CENTER_HZ_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    LOWEST_DB_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    WATCHDOG_FIELD_NUMBER: _ClassVar[int]
    center_hz: float
    columns: int
    duration_s: float
    format: int
    levels: bytes
    lowest_db: float
    sample_rate_hz: float
    time: float
    watchdog: str
    def __init__(self, format: _Optional[int] = ..., watchdog: _Optional[str] = ..., time: _Optional[float] = ..., center_hz: _Optional[float] = ..., sample_rate_hz: _Optional[float] = ..., duration_s: _Optional[float] = ..., columns: _Optional[int] = ..., lowest_db: _Optional[float] = ..., levels: _Optional[bytes] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ["challenge", "refusal", "report", "sequence", "verdict"]
    CHALLENGE_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    challenge: bytes
    refusal: str
    report: Report
    sequence: int
    verdict: Verdict
    def __init__(self, sequence: _Optional[int] = ..., challenge: _Optional[bytes] = ..., refusal: _Optional[str] = ..., verdict: _Optional[_Union[Verdict, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["air", "picture", "tuning", "verdict", "watchdog"]
    AIR_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    TUNING_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    WATCHDOG_FIELD_NUMBER: _ClassVar[int]
    air: Air
    picture: Picture
    tuning: Tuning
    verdict: Verdict
    watchdog: str
    def __init__(self, watchdog: _Optional[str] = ..., verdict: _Optional[_Union[Verdict, _Mapping]] = ..., tuning: _Optional[_Union[Tuning, _Mapping]] = ..., air: _Optional[_Union[Air, _Mapping]] = ..., picture: _Optional[_Union[Picture, _Mapping]] = ...) -> None: ...

class Spectrogram(_message.Message):
    __slots__ = ["beside_summaries", "bins", "density", "rows"]
    BESIDE_SUMMARIES_FIELD_NUMBER: _ClassVar[int]
    BINS_FIELD_NUMBER: _ClassVar[int]
    DENSITY_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    beside_summaries: bool
    bins: int
    density: bytes
    rows: int
    def __init__(self, rows: _Optional[int] = ..., bins: _Optional[int] = ..., density: _Optional[bytes] = ..., beside_summaries: bool = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ["burst", "clipped_share", "dc_offset", "duration_s", "floor", "level", "lines", "pulse", "residual", "rhythm", "spacing_hz"]
    BURST_FIELD_NUMBER: _ClassVar[int]
    CLIPPED_SHARE_FIELD_NUMBER: _ClassVar[int]
    DC_OFFSET_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    FLOOR_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    PULSE_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    RHYTHM_FIELD_NUMBER: _ClassVar[int]
    SPACING_HZ_FIELD_NUMBER: _ClassVar[int]
    burst: bytes
    clipped_share: float
    dc_offset: float
    duration_s: float
    floor: bytes
    level: bytes
    lines: bytes
    pulse: bytes
    residual: bytes
    rhythm: bytes
    spacing_hz: float
    def __init__(self, duration_s: _Optional[float] = ..., floor: _Optional[bytes] = ..., lines: _Optional[bytes] = ..., rhythm: _Optional[bytes] = ..., level: _Optional[bytes] = ..., clipped_share: _Optional[float] = ..., dc_offset: _Optional[float] = ..., spacing_hz: _Optional[float] = ..., residual: _Optional[bytes] = ..., burst: _Optional[bytes] = ..., pulse: _Optional[bytes] = ...) -> None: ...

class Tuning(_message.Message):
    __slots__ = ["center_hz", "channel_hz", "gain_db", "sample_rate_hz"]
    CENTER_HZ_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_HZ_FIELD_NUMBER: _ClassVar[int]
    GAIN_DB_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_HZ_FIELD_NUMBER: _ClassVar[int]
    center_hz: float
    channel_hz: float
    gain_db: float
    sample_rate_hz: float
    def __init__(self, sample_rate_hz: _Optional[float] = ..., center_hz: _Optional[float] = ..., gain_db: _Optional[float] = ..., channel_hz: _Optional[float] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ["duty_cycle", "high_hz", "kind", "low_hz", "note", "over_floor_db", "score", "state"]
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CLEAN: Verdict.State
    DEAF: Verdict.State
    DUTY_CYCLE_FIELD_NUMBER: _ClassVar[int]
    HIGH_HZ_FIELD_NUMBER: _ClassVar[int]
    JAMMED: Verdict.State
    KIND_FIELD_NUMBER: _ClassVar[int]
    LEARNING: Verdict.State
    LOW_HZ_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    OVERLOADED: Verdict.State
    OVER_FLOOR_DB_FIELD_NUMBER: _ClassVar[int]
    REFUSED: Verdict.State
    SCORE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SUSPECT: Verdict.State
    duty_cycle: float
    high_hz: float
    kind: str
    low_hz: float
    note: str
    over_floor_db: float
    score: float
    state: Verdict.State
    def __init__(self, state: _Optional[_Union[Verdict.State, str]] = ..., note: _Optional[str] = ..., score: _Optional[float] = ..., kind: _Optional[str] = ..., low_hz: _Optional[float] = ..., high_hz: _Optional[float] = ..., duty_cycle: _Optional[float] = ..., over_floor_db: _Optional[float] = ...) -> None: ...

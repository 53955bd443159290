"""Settings of the three ends of the spectrum path: the watchdog, the sidecar and the xApp's link to it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, StringConstraints, model_validator

DEFAULT_PORT = 4570
MIN_TOKEN_LENGTH = 16
WATCHDOG_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"  # also a folder name, so no slash and no leading dot

DetectorName = Literal["baseline", "cnn", "cae"]


def split_address(address: str) -> tuple[str, int]:
    """Host and port of `host:port` or `[v6]:port`."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{address!r} is not an address: write host:port, such as 127.0.0.1:{DEFAULT_PORT}")
    return host.strip("[]"), int(port)


def _checked_address(address: str) -> str:
    split_address(address)
    return address


def _checked_token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()  # a Secret made from a file ends in a newline
    if len(text) < MIN_TOKEN_LENGTH:
        raise ValueError(f"a token needs at least {MIN_TOKEN_LENGTH} characters: make one with `openssl rand -hex 24`")
    return SecretStr(text)


Address = Annotated[str, AfterValidator(_checked_address)]
Token = Annotated[SecretStr, AfterValidator(_checked_token)]
WatchdogName = Annotated[str, StringConstraints(pattern=WATCHDOG_NAME_PATTERN)]


class SpectrumSettings(BaseModel):
    """The xApp's link to the sidecar."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    sidecar: Address | None = Field(default=None, description="The sidecar's host:port. Unset: no spectrum evidence.")
    token: Token | None = Field(default=None, description="The sidecar's token.")
    tls_ca: Path | None = Field(
        default=None, description="Certificate that the sidecar's must be signed by. Unset: no TLS."
    )
    cells: dict[WatchdogName, list[str]] = Field(
        default_factory=dict, description="The cells that each watchdog hears. An unlisted watchdog is only shown."
    )
    stale_after_s: float = Field(
        default=5.0, gt=0, description="A watchdog that is silent for this long is shown as stale."
    )

    @model_validator(mode="after")
    def _sidecar_has_token(self) -> "SpectrumSettings":
        if self.sidecar and not self.token:
            raise ValueError("the sidecar's address is set but its token is not")
        return self


class SidecarSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    listen: Address = Field(default=f"127.0.0.1:{DEFAULT_PORT}", description="Where watchdogs and the xApp connect.")
    token: Token = Field(description="The xApp's token, and the watchdogs' too unless they have their own.")
    watchdog_tokens: dict[WatchdogName, Token] = Field(
        default_factory=dict, description="A token for each watchdog. If any is set, only these watchdogs may connect."
    )
    tls_cert: Path | None = Field(default=None, description="PEM file with the certificate and its key. Unset: no TLS.")
    state: Path | None = Field(
        default=None, description="Folder that keeps each watchdog's baseline, in a folder of its name."
    )
    detector: DetectorName = Field(
        default="baseline", description="What judges: our baseline detector, or the CNN or CAE."
    )
    model: Path | None = Field(default=None, description="Folder written by `spectrum train`, for the CNN or CAE.")
    learn_s: float = Field(
        default=10.0, gt=0, description="Air time from which a watchdog without a baseline learns one."
    )
    confirm_s: float = Field(
        default=1.0, gt=0, description="A jammer is confirmed once most decisions of this long show it."
    )
    max_watchdogs: int = Field(default=64, gt=0, description="Watchdogs that the sidecar knows at once.")
    max_frames_per_s: float = Field(
        default=250.0, gt=0, description="Frames a second from one watchdog; more are refused."
    )
    max_megabytes_per_s: float = Field(
        default=50.0, gt=0, description="Data a second from one watchdog; more is refused."
    )

    @model_validator(mode="after")
    def _network_has_model(self) -> "SidecarSettings":
        if self.detector != "baseline" and not self.model:
            raise ValueError(f"the {self.detector} detector needs a model: make one with `jamwatch spectrum train`")
        return self


class WatchdogSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: WatchdogName = Field(description="The name by which the xApp maps this watchdog to cells.")
    sidecar: Address = Field(default=f"127.0.0.1:{DEFAULT_PORT}", description="The sidecar's host:port.")
    token: Token = Field(description="This watchdog's token.")
    tls_ca: Path | None = Field(
        default=None, description="Certificate that the sidecar's must be signed by. Unset: no TLS."
    )
    relearn: bool = Field(default=False, description="Have the sidecar learn a new baseline, as after a retune.")
    decision_ms: int = Field(
        default=5, ge=5, le=20, multiple_of=5, description="Time between decisions, each on 20 ms."
    )
    spectrograms_per_s: float = Field(
        default=1.0, ge=0, le=100, description="Full spectrograms sent while nothing is suspected."
    )
    buffer_megabytes: float = Field(
        default=16.0, gt=0, description="Frames that wait for the sidecar; the oldest are dropped."
    )

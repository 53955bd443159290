"""What a user may set about feeds, the cell map and recording."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, IPvAnyAddress, SecretStr, model_validator

KPM_SOURCE = "kpm"
POST_SOURCE = "post"
SCHEMES = {"srsran": ("udp", "ws", "wss"), "amarisoft": ("ws", "wss")}


class FeedSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = Field(pattern=r"^[\w.-]{1,64}$", description="Its cells are called `<name>/<PCI>`.")
    stack: Literal["srsran", "srsran4g", "amarisoft", "oai"] = Field(description="`srsran` also stands for OCUDU.")
    url: str | None = Field(
        None, description="`ws://gnb:8001` to connect (srsran, amarisoft), or `udp://0.0.0.0:55555` to listen (srsran)."
    )
    path: Path | None = Field(None, description="The file that the stack writes (srsran4g, oai).")
    sender: IPvAnyAddress | None = Field(None, description="For UDP: the only address to take messages from.")
    password: SecretStr | None = Field(None, description="For an Amarisoft that sets `com_auth`.")
    period_s: float = Field(1.0, ge=0.01, le=60, description="How often Amarisoft is asked. The others set their own.")

    @model_validator(mode="after")
    def _fits_its_stack(self) -> Self:
        if self.name in (KPM_SOURCE, POST_SOURCE):
            raise ValueError(f"the name {self.name} is taken: choose another")
        if self.stack not in SCHEMES:
            if not self.path or self.url:
                raise ValueError(f"{self.stack} writes a file: give `path` and no `url`")
            return self
        url = urlsplit(self.url or "")
        if self.path or url.scheme not in SCHEMES[self.stack] or not url.hostname or url.port is None:
            forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in SCHEMES[self.stack])
            raise ValueError(f"{self.stack} needs a `url` like {forms}, and no `path`")
        if url.password or url.username:
            raise ValueError("put the password in `password`, not in the url")
        if self.sender and url.scheme != "udp":
            raise ValueError("`sender` is only for UDP")
        return self


def _each_named_once(feeds: list[FeedSettings]) -> list[FeedSettings]:
    if twice := [name for name, count in Counter(feed.name for feed in feeds).items() if count > 1]:
        raise ValueError(f"two feeds are called {twice[0]}")
    return feeds


def _each_key_in_one_cell(cells: dict[str, list[str]]) -> dict[str, list[str]]:
    if twice := [key for key, count in Counter(key for keys in cells.values() for key in keys).items() if count > 1]:
        raise ValueError(f"{twice[0]} is listed twice, but can belong to only one cell")
    if "" in cells:
        raise ValueError("a cell needs a name")
    return cells


Feeds = Annotated[list[FeedSettings], AfterValidator(_each_named_once)]
Cells = Annotated[dict[str, list[str]], AfterValidator(_each_key_in_one_cell)]


class RecordSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    folder: Path | None = Field(None, description="Record all that the engine receives here, for `jamwatch detect`.")
    file_mb: float = Field(64, gt=0, description="A new file is begun after this much.")
    files: int = Field(16, ge=1, description="How many files are kept; the oldest go first.")

"""Where state is kept, and how much of it."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, SecretStr


class RedisSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    enabled: bool = Field(default=True, description="Mirror the store to Redis when a host is known.")
    host: str | None = Field(default=None, description="The Redis or sentinel host. Default: DBAAS_SERVICE_HOST.")
    port: int | None = Field(default=None, ge=1, le=65535, description="Default: DBAAS_SERVICE_PORT, or 6379.")
    sentinel_port: int | None = Field(
        default=None, ge=1, le=65535, description="Ask a sentinel for the master. Default: DBAAS_SERVICE_SENTINEL_PORT."
    )
    master_name: str | None = Field(
        default=None, description="The sentinel's name for the master. Default: DBAAS_MASTER_NAME."
    )
    password: SecretStr | None = Field(default=None, description="For a Redis that asks for one; the RIC's does not.")
    namespace: str = Field(default="jamwatch", pattern=r"^[\w.-]+$", description="The SDL namespace. Shards share one.")
    max_mb: float = Field(
        default=64, gt=0, description="The most that is kept in Redis; the oldest history goes first."
    )


class StoreSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    folder: Path | None = Field(
        default=None,
        description="The folder of the SQLite file. Default: jamwatch in XDG_STATE_HOME or ~/.local/state.",
    )
    retention_days: float = Field(
        default=90, gt=0, description="How long closed incidents and their evidence are kept."
    )
    max_mb: float = Field(default=2048, gt=0, description="The most history in the SQLite file; the oldest goes first.")
    redis: RedisSettings = Field(default=RedisSettings(), description="The mirror in the RIC's shared data layer.")

    def state_folder(self) -> Path:
        return (
            self.folder or Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")) / "jamwatch"
        )

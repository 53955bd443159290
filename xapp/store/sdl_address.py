"""Finding the Redis that holds our namespace, as the RIC's own SDL libraries do."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from xapp.errors import InputError
from xapp.store.settings import RedisSettings

if TYPE_CHECKING:
    import redis

DEFAULT_PORT = 6379
DEFAULT_MASTER = "dbaasmaster"
TIMEOUT_S = 2.0


@dataclass(frozen=True, slots=True)
class SdlAddress:
    host: str
    port: int
    master_name: str | None  # set when `port` is a sentinel's

    @classmethod
    def find(cls, settings: RedisSettings, environment: Mapping[str, str]) -> Self | None:
        """A host in the settings stands alone; otherwise the DBAAS_* variables fill what the settings leave out."""
        variables = {} if settings.host else environment
        hosts = settings.host or variables.get("DBAAS_CLUSTER_ADDR_LIST") or variables.get("DBAAS_SERVICE_HOST")
        if not (settings.enabled and hosts):
            return None
        group = zlib.crc32(settings.namespace.encode()) % len(hosts.split(","))

        def of_group(listed: str) -> str:
            return listed.split(",")[: group + 1][-1].strip()

        def port_in(name: str) -> int | None:
            text = of_group(variables.get(name, ""))
            if text and not (text.isdecimal() and 0 < int(text) < 65536):
                raise InputError(f"{name} must be a port number, not {text!r}")
            return int(text) if text else None

        if sentinel_port := settings.sentinel_port or port_in("DBAAS_SERVICE_SENTINEL_PORT"):
            master = settings.master_name or of_group(variables.get("DBAAS_MASTER_NAME", "")) or DEFAULT_MASTER
            return cls(of_group(hosts), sentinel_port, master)
        return cls(of_group(hosts), settings.port or port_in("DBAAS_SERVICE_PORT") or DEFAULT_PORT, None)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def connect(self, password: str | None) -> "redis.Redis":
        """The client connects when first used, and leaves retrying to the caller."""
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        patience: dict[str, Any] = {
            "socket_timeout": TIMEOUT_S,
            "socket_connect_timeout": TIMEOUT_S,
            "retry": Retry(NoBackoff(), 0),
        }
        if self.master_name is None:
            return redis.Redis(self.host, self.port, password=password, **patience)
        sentinel = redis.Sentinel([(self.host, self.port)], sentinel_kwargs=patience, password=password, **patience)
        return sentinel.master_for(self.master_name)

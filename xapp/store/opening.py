"""From settings to an open store."""

import fcntl
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from xapp.errors import InputError
from xapp.store.sdl_address import SdlAddress
from xapp.store.settings import StoreSettings
from xapp.store.store import Store

VOLUME_SHARE = 0.4  # indexes and the journal come on top, and a store that fills its volume cannot even delete

log = logging.getLogger(__name__)


@contextmanager
def open_store(settings: StoreSettings, instance: str = "0") -> Iterator[Store]:
    """With Redis, what it holds has been fetched by the time this returns, unless it is down."""
    address = SdlAddress.find(settings.redis, os.environ)
    with ExitStack() as stack:
        path: Path | None
        try:
            path = stack.enter_context(_claim(settings.state_folder(), instance))
            room_mb = VOLUME_SHARE * shutil.disk_usage(path.parent).total / 1e6 or settings.max_mb
        except OSError as error:
            if settings.folder or address is None:
                raise InputError(f"cannot keep state in {error.filename}: {error.strerror}. Set store.folder") from None
            log.info("no writable folder: state is kept in memory and in Redis")
            path, room_mb = None, settings.redis.max_mb
        settings = settings.model_copy(update={"max_mb": min(settings.max_mb, room_mb)})
        store = stack.enter_context(closing(Store(path, settings)))
        if address:
            from xapp.store.sdl import SdlMirror

            store.mirror = SdlMirror(store.local, address, settings.redis)
            store.mirror.sync()
        yield store


@contextmanager
def _claim(folder: Path, instance: str) -> Iterator[Path]:
    """Two processes on one file would each announce the other's incidents."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"shard-{instance}.sqlite"
    with path.with_suffix(".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another jamwatch is using {path}. Stop it, or set store.folder") from None
        yield path

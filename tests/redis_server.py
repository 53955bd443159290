import contextlib
import socket
import subprocess

import redis

from tests.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class RedisServer:
    """A real redis-server that keeps nothing on disk, like the RIC's. Given a master, it is a sentinel."""

    def __init__(self, folder, *config, sentinel=False):
        self.port = free_port()
        self.client = redis.Redis("127.0.0.1", self.port)
        self._file = folder / f"redis-{self.port}.conf"
        lines = [f"port {self.port}", "bind 127.0.0.1", f"dir {folder}", f"dbfilename {self.port}.rdb", *config]
        self._file.write_text("\n".join(lines if sentinel else [*lines, 'save ""']) + "\n")
        self._flags = ["--sentinel"] * sentinel

    def start(self):
        self.process = subprocess.Popen(["redis-server", self._file, *self._flags], stdout=subprocess.DEVNULL)
        eventually(self._listens)
        return self

    def stop(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, stop

    def _listens(self):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

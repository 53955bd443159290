"""A share of the interpreter for costly routes, so that no number of dashboards or reports can crowd out detection."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

SHARE = 0.2
BURST_S = 0.4  # of work that is served at full speed
LONGEST_WAIT_S = 1.0  # one long report must not freeze every dashboard after it


class Pacer:
    """Each route serves one request at a time, and all of them draw on one budget of time."""

    def __init__(self) -> None:
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._repaid_at = 0.0

    def spend(self, began: float, ended: float) -> None:
        repaid_at = max(self._repaid_at, began) + (ended - began) / SHARE
        self._repaid_at = min(repaid_at, ended + BURST_S / SHARE + LONGEST_WAIT_S)

    def wait_s(self, now: float) -> float:
        return max(self._repaid_at - BURST_S / SHARE - now, 0)

    @asynccontextmanager
    async def turn(self, route: str) -> AsyncIterator[None]:
        async with self._turns[route]:
            await asyncio.sleep(self.wait_s(time.monotonic()))
            began = time.monotonic()
            try:
                yield
            finally:
                self.spend(began, time.monotonic())


class CostlyRoute(APIRoute):
    """The turn ends before the reply is sent, so a slow client holds nobody up."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_in_turn(request: Request) -> Response:
            async with request.app.state.pacer.turn(self.path):
                return await handle(request)

        return handle_in_turn

"""The two HTTP routes that the RIC calls. They carry no token, so they reveal nothing and trust little."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from xapp.ric.registration import CONFIG_PATH
from xapp.ric.submgr import NOTIFICATION_PATH


def callback_router(notify: Callable[[bytes], bool], config: Callable[[], Any]) -> APIRouter:
    """`notify` says whether the body was well-formed."""
    router = APIRouter(include_in_schema=False)

    @router.post(NOTIFICATION_PATH)
    async def take_notification(request: Request) -> Response:
        # submgr repeats a notification until the answer is exactly 200, even one that we no longer wait for.
        return Response(status_code=HTTPStatus.OK if notify(await request.body()) else HTTPStatus.BAD_REQUEST)

    @router.get(CONFIG_PATH)
    async def serve_config() -> Response:
        return JSONResponse(config())

    return router

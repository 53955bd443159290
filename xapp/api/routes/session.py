"""Signing in to the dashboard, and the page that a refused browser sees."""

import re
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from xapp.api.access import SESSION_COOKIE, SESSION_S
from xapp.api.errors import Refusal
from xapp.api.gate import SIGN_IN_PATH
from xapp.api.views.render import render

OWN_PAGE = re.compile(r"/[a-z?]")  # not //host or /\host, which lead to another site

router = APIRouter()


@router.post(SIGN_IN_PATH)
async def sign_in(request: Request) -> Response:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    back_to = form.get("back_to", "")
    session = request.app.state.access.open_session(form.get("token", ""))
    if session is None:
        return _sign_in_page(back_to, was_wrong=True)
    reply = RedirectResponse(back_to if OWN_PAGE.match(back_to) else "/", 303)
    secure = request.url.scheme == "https"
    # Lax keeps a link from an alert signed in. Writes from other sites fail on their Origin.
    reply.set_cookie(SESSION_COOKIE, session, SESSION_S, httponly=True, samesite="lax", secure=secure)
    return reply


@router.post("/sign-out")
async def sign_out() -> Response:
    reply = RedirectResponse("/", 303)
    reply.delete_cookie(SESSION_COOKIE)
    return reply


def refusal_page(request: Request, refusal: Refusal) -> Response:
    if refusal.status_code == 401:
        return _sign_in_page(f"{request.url.path}?{request.url.query}".removesuffix("?"), was_wrong=False)
    return HTMLResponse(render("refusal.html", title="Refused", refusal=refusal), refusal.status_code, refusal.headers)


def _sign_in_page(back_to: str, was_wrong: bool) -> Response:
    page = render("sign_in.html", title="Sign in", back_to=back_to, was_wrong=was_wrong)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})

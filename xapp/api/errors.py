"""The one form of every error: `{"error": {"status": ..., "message": ..., "field": ...}}`."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from xapp.errors import InputError

T = TypeVar("T")
LONGEST_MESSAGE = 1000
FIELD_PREFIX = re.compile(r"([a-z_]+): ")  # how an InputError names the parameter at fault


class ErrorDetail(BaseModel):
    status: int
    message: str
    field: str | None = Field(description="The parameter, body field or header at fault, if one is.")


class ErrorBody(BaseModel):
    error: ErrorDetail


class Refusal(HTTPException):
    def __init__(
        self, status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, message, headers)
        self.field = field

    def response(self) -> Response:
        # A message may quote the request, whose JSON can hold half a surrogate pair.
        message, field = (_encodable(text) for text in (self.detail[:LONGEST_MESSAGE], self.field or ""))
        body = ErrorBody(error=ErrorDetail(status=self.status_code, message=message, field=field or None))
        return Response(body.model_dump_json(), self.status_code, self.headers, "application/json")


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "The request was refused. Nothing changed."},
    503: {"model": ErrorBody, "description": "The store or the detector did not answer. Try again."},
}


def not_found(field: str, noun: str, name: str) -> Refusal:
    return Refusal(404, f"There is no {noun} {name!r}.", field)


def found(thing: T | None, field: str, noun: str, name: str) -> T:
    if thing is None:
        raise not_found(field, noun, name)
    return thing


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case HTTPException():
            return Refusal(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError():
            first = error.errors()[0]
            if isinstance(first.get("input"), bytes):
                return Refusal(415, "Send the body as JSON, with `Content-Type: application/json`.", "Content-Type")
            place, *path = first["loc"]
            field = place if first["type"] == "json_invalid" or not path else ".".join(map(str, path))
            reason = first["msg"].removeprefix("Value error, ").removeprefix(f"{field}: ")
            return Refusal(422, f"{field}: {reason}", field)
        case InputError():
            named = FIELD_PREFIX.match(str(error))
            return Refusal(422, str(error), named[1] if named else None)
        case TimeoutError() | ConnectionError():
            return Refusal(503, str(error) or "The detector is busy.", headers={"Retry-After": "1"})
    return Refusal(500, "This is a fault in jamwatch. Its log has the details.")


def answer_errors(app: FastAPI, refuse: Callable[[Request, Refusal], Response]) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        return refuse(request, as_refusal(error))

    for kind in (HTTPException, RequestValidationError, InputError, TimeoutError, ConnectionError, Exception):
        app.add_exception_handler(kind, answer)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()

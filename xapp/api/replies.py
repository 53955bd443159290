"""Replies that are not a model turned into JSON."""

import re
from typing import Any

from fastapi import Response
from pydantic_core import to_json


def json_reply(content: object) -> Response:
    """Skips FastAPI's second validation and second trip to a thread. NaN, which JSON lacks, becomes null."""
    return Response(content if isinstance(content, bytes) else encode(content), media_type="application/json")


def encode(content: object) -> bytes:
    return to_json(content, inf_nan_mode="null", fallback=lambda array: array.tolist())


def attachment(file_name: str) -> dict[str, str]:
    harmless = re.sub(r"[^A-Za-z0-9._-]", "_", file_name)
    return {"Content-Disposition": f'attachment; filename="{harmless}"'}


def produces(*media_types: str) -> dict[str, Any]:
    """Route arguments that document such a reply."""
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media_types}}}}

"""The one error that a peer's bytes can cause."""

from enum import StrEnum

from xapp.errors import InputError


class Refusal(StrEnum):
    CUT_OFF = "cut_off"
    OTHER_SCHEMA = "other_schema"
    NOT_AN_INDICATION = "not_an_indication"
    TOO_LARGE = "too_large"
    UNNAMED = "unnamed_values"


_HEADLINES = {
    Refusal.CUT_OFF: "cut off",
    Refusal.OTHER_SCHEMA: "in another schema",
    Refusal.NOT_AN_INDICATION: "not a RIC Indication",
    Refusal.TOO_LARGE: "too large",
    Refusal.UNNAMED: "values without names",
}


class DecodeError(InputError):
    def __init__(self, reason: Refusal, detail: str) -> None:
        super().__init__(f"{_HEADLINES[reason]}: {detail}")
        self.reason = reason


def cut_off(detail: str = "the bytes end in the middle of a value") -> DecodeError:
    return DecodeError(Refusal.CUT_OFF, detail)


def other_schema(detail: str) -> DecodeError:
    return DecodeError(Refusal.OTHER_SCHEMA, detail)

"""The conditions that select UEs, in subscriptions and in message format 2."""

from xapp.e2.asn1 import AnyInteger, Bits, Choice, Counted, Enumerated, Integer, ListOf, Sequence, Type
from xapp.e2.columns import LABEL, MEASUREMENT_TYPE, TRUE
from xapp.e2.identities import UE_ID

MAX_CONDITIONS = 32768

_TEST_TYPE = Choice(
    dict.fromkeys(("gBR", "aMBR", "isStat", "isCatM", "rSRP", "rSRQ"), TRUE),
    additions=dict.fromkeys(("ul-rSRP", "cQI", "fiveQI", "qCI", "sNSSAI"), TRUE),
)
_EXPRESSION = Enumerated("equal", "greaterthan", "lessthan", "contains", "present")
_TEST_VALUE = Choice(
    {
        "valueInt": AnyInteger(),
        "valueEnum": AnyInteger(),
        "valueBool": Integer(0, 1),
        "valueBitS": Bits(),
        "valueOctS": Counted(),
        "valuePrtS": Counted(),
    }
)
TEST = Sequence({"testType": _TEST_TYPE, "testExpr?": _EXPRESSION, "testValue?": _TEST_VALUE})

_TEST_2_00 = Sequence({"testType": _TEST_TYPE, "testExpr": _EXPRESSION, "testValue": _TEST_VALUE})
_LABEL_OR_TEST = Choice({"measLabel": LABEL, "testCondInfo": TEST})
_UES = ListOf(Sequence({"ueID": UE_ID}))
_UES_PER_PERIOD = ListOf(Sequence({"matchedPerGP": Choice({"noUEmatched": TRUE, "oneOrMoreUEmatched": _UES})}))


def _matched_measurements(condition: Type) -> Type:
    fields = {
        "measType": MEASUREMENT_TYPE,
        "matchingCond": ListOf(condition, MAX_CONDITIONS),
        "matchingUEidList?": _UES,
    }
    return ListOf(Sequence(fields, additions={"matchingUEidPerGP": _UES_PER_PERIOD}))


# Nothing in a message says which of these it uses: KPM 2.03 and later, srsRAN's two-valued logicalOR, or KPM 2.00.
MATCHED_MEASUREMENT_LISTS = (
    _matched_measurements(Sequence({"matchingCondChoice": _LABEL_OR_TEST, "logicalOR?": TRUE})),
    _matched_measurements(Sequence({"matchingCondChoice": _LABEL_OR_TEST, "logicalOR?": Enumerated("true", "false")})),
    _matched_measurements(Choice({"measLabel": LABEL, "testCondInfo": _TEST_2_00})),
)

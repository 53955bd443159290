"""How E2SM names a UE, a cell and a slice (E2SM common IEs, versions 2 to 5)."""

from collections.abc import Mapping
from typing import Any

from xapp.e2.asn1 import UNKNOWN_EXTENSION, Bits, Choice, Integer, ListOf, Octets, Sequence

PLMN = Octets(3)
SLICE = Sequence({"sST": Octets(1), "sD?": Octets(3)})
CELL = Choice(
    {
        "nR-CGI": Sequence({"pLMNIdentity": PLMN, "nRCellIdentity": Bits(36)}),
        "eUTRA-CGI": Sequence({"pLMNIdentity": PLMN, "eUTRACellIdentity": Bits(28)}),
    }
)

_ID_32 = Integer(0, 2**32 - 1)
_NGAP_ID = Integer(0, 2**40 - 1)
_X2AP_ID = Integer(0, 4095)
_X2AP_EXTENSION = Integer(0, 4095, extensible=True)
_RAN_UE_ID = Octets(8)
_GUAMI = Sequence({"pLMNIdentity": PLMN, "aMFRegionID": Bits(8), "aMFSetID": Bits(10), "aMFPointer": Bits(6)})
_GUMMEI = Sequence({"pLMN-Identity": PLMN, "mME-Group-ID": Octets(2), "mME-Code": Octets(1)})
_E1AP_IDS = ListOf(Sequence({"gNB-CU-CP-UE-E1AP-ID": _ID_32}))
_GNB = Sequence({"pLMNIdentity": PLMN, "gNB-ID": Choice({"gNB-ID": Bits(22, 32)})})
_NG_ENB_ID = Choice({"macroNgENB-ID": Bits(20), "shortMacroNgENB-ID": Bits(18), "longMacroNgENB-ID": Bits(21)})
_ENB_ID = Choice(
    {"macro-eNB-ID": Bits(20), "home-eNB-ID": Bits(28)},
    additions={"short-Macro-eNB-ID": Bits(18), "long-Macro-eNB-ID": Bits(21)},
)
_ENB = Sequence({"pLMNIdentity": PLMN, "eNB-ID": _ENB_ID})

UE_ID = Choice(
    {
        "gNB-UEID": Sequence(
            {
                "amf-UE-NGAP-ID": _NGAP_ID,
                "guami": _GUAMI,
                "gNB-CU-UE-F1AP-ID-List?": ListOf(Sequence({"gNB-CU-UE-F1AP-ID": _ID_32}), longest=4),
                "gNB-CU-CP-UE-E1AP-ID-List?": _E1AP_IDS,
                "ran-UEID?": _RAN_UE_ID,
                "m-NG-RAN-UE-XnAP-ID?": _ID_32,
                "globalGNB-ID?": _GNB,
            }
        ),
        "gNB-DU-UEID": Sequence({"gNB-CU-UE-F1AP-ID": _ID_32, "ran-UEID?": _RAN_UE_ID}),
        "gNB-CU-UP-UEID": Sequence({"gNB-CU-CP-UE-E1AP-ID": _ID_32, "ran-UEID?": _RAN_UE_ID}),
        "ng-eNB-UEID": Sequence(
            {
                "amf-UE-NGAP-ID": _NGAP_ID,
                "guami": _GUAMI,
                "ng-eNB-CU-UE-W1AP-ID?": _ID_32,
                "m-NG-RAN-UE-XnAP-ID?": _ID_32,
                "globalNgENB-ID?": Sequence({"pLMNIdentity": PLMN, "ngENB-ID": _NG_ENB_ID}),
            }
        ),
        "ng-eNB-DU-UEID": Sequence({"ng-eNB-CU-UE-W1AP-ID": _ID_32}),
        "en-gNB-UEID": Sequence(
            {
                "m-eNB-UE-X2AP-ID": _X2AP_ID,
                "m-eNB-UE-X2AP-ID-Extension?": _X2AP_EXTENSION,
                "globalENB-ID": _ENB,
                "gNB-CU-UE-F1AP-ID?": _ID_32,
                "gNB-CU-CP-UE-E1AP-ID-List?": _E1AP_IDS,
                "ran-UEID?": _RAN_UE_ID,
            }
        ),
        "eNB-UEID": Sequence(
            {
                "mME-UE-S1AP-ID": _ID_32,
                "gUMMEI": _GUMMEI,
                "m-eNB-UE-X2AP-ID?": _X2AP_ID,
                "m-eNB-UE-X2AP-ID-Extension?": _X2AP_EXTENSION,
                "globalENB-ID?": _ENB,
            }
        ),
    }
)


def ue_name(ue_id: Mapping[str, Any]) -> str:
    """The UE's number on the node's main interface, which is the first field of every kind of UE ID."""
    ((kind, fields),) = ue_id.items()
    if kind == UNKNOWN_EXTENSION:
        return str(fields.hex())
    number = next(iter(fields.values()))
    extension = fields.get("m-eNB-UE-X2AP-ID-Extension") if kind == "en-gNB-UEID" else None
    return str(number) if extension is None else f"{number}.{extension}"


def du_ue_id(number: int) -> dict[str, Any]:
    return {"gNB-DU-UEID": {"gNB-CU-UE-F1AP-ID": number}}

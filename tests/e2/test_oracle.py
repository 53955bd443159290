"""Random messages, against asn1tools compiled from the published schemas."""

import math
import string

import asn1tools
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xapp.e2.actions import Action
from xapp.e2.columns import Column
from xapp.e2.encoder import encode_cell_message, encode_ue_message
from xapp.e2.message import MessageDecoder

MESSAGE = "E2SM-KPM-IndicationMessage"
PLMN = b"\x00\xf1\x10"

names = st.text(string.ascii_letters + ".-", min_size=1, max_size=30)
periods = st.integers(1, 2**32 - 1)
numbers = st.integers(0, 2**32 - 1)
reals = st.floats(allow_nan=False).filter(lambda real: real == 0 or abs(real) > 1e-290)  # asn1tools underflows
items = st.one_of(
    st.tuples(st.just("integer"), numbers),
    st.tuples(st.just("real"), reals),
    st.sampled_from([("noValue", None), ("notSatisfied", None)]),
)
bins = st.integers(1, 65535)
labels = st.just({"noLabel": "true"}) | st.fixed_dictionaries(
    {"distBinX": bins}, optional={"distBinZ": bins, "ssbIndex": bins}
)
GUAMI = {"pLMNIdentity": PLMN, "aMFRegionID": (b"\x01", 8), "aMFSetID": (b"\x01\x40", 10), "aMFPointer": (b"\x04", 6)}
RNTI = {"c-RNTI": 17921, "cell-Global-ID": ("nR-CGI", {"pLMNIdentity": PLMN, "nRCellIdentity": (bytes(5), 36)})}
GNB = {"pLMNIdentity": PLMN, "gNB-ID": ("gNB-ID", (b"\x00\x06\x6c", 22))}
GUMMEI = {"pLMN-Identity": PLMN, "mME-Group-ID": b"\x00\x01", "mME-Code": b"\x08"}
UE_IDS = [
    lambda number: ("gNB-DU-UEID", {"gNB-CU-UE-F1AP-ID": number}),
    lambda number: ("gNB-DU-UEID", {"gNB-CU-UE-F1AP-ID": number, "ran-UEID": bytes(8), "cell-RNTI": RNTI}),
    lambda number: ("gNB-UEID", {"amf-UE-NGAP-ID": number, "guami": GUAMI, "globalGNB-ID": GNB}),
    lambda number: ("ng-eNB-DU-UEID", {"ng-eNB-CU-UE-W1AP-ID": number}),
    lambda number: ("eNB-UEID", {"mME-UE-S1AP-ID": number, "gUMMEI": GUMMEI, "m-eNB-UE-X2AP-ID": 7}),
]


@pytest.fixture(scope="module")
def oracle(shared_data):
    folder = shared_data / "e2" / "asn1"
    return asn1tools.compile_files([str(folder / "e2sm-kpm-v04.00.asn"), str(folder / "e2sm-common-v05.00.asn")], "per")


@pytest.fixture(scope="module")
def decoder():
    return MessageDecoder()


@st.composite
def reports(draw):
    columns = draw(st.lists(st.tuples(names, labels), min_size=1, max_size=4))
    record = st.fixed_dictionaries(
        {"measRecord": st.lists(items, min_size=len(columns), max_size=len(columns))},
        optional={"incompleteFlag": st.just("true")},
    )
    listed = [{"measType": ("measName", name), "labelInfoList": [{"measLabel": label}]} for name, label in columns]
    optional = {"measInfoList": st.just(listed), "granulPeriod": periods}
    return draw(st.fixed_dictionaries({"measData": st.lists(record, min_size=1, max_size=3)}, optional=optional))


def expected_rows(ue, report):
    columns = tuple(
        Column(
            each["measType"][1],
            tuple(sorted((k, v) for k, v in each["labelInfoList"][0]["measLabel"].items() if k != "noLabel")),
        )
        for each in report.get("measInfoList", ())
    )
    records = report["measData"]
    return [
        (
            ue,
            columns or None,
            report.get("granulPeriod"),
            [value for _, value in record["measRecord"]],
            age,
            "incompleteFlag" in record,
        )
        for age, record in zip(reversed(range(len(records))), records, strict=True)
    ]


def decoded_rows(blocks):
    return [
        (ue, block.columns, block.layout.period_ms, [None if math.isnan(value) else value for value in row], age, flag)
        for block in blocks
        for ue, row, age, flag in zip(block.ues, block.values, block.age, block.incomplete, strict=True)
    ]


@given(reports())
def test_format_1_from_asn1tools(oracle, decoder, report):
    message = oracle.encode(MESSAGE, {"indicationMessage-formats": ("indicationMessage-Format1", report)})
    assert decoded_rows(decoder.decode(message)) == expected_rows(None, report)


@given(st.lists(st.tuples(st.sampled_from(UE_IDS), numbers, reports()), min_size=1, max_size=4))
def test_format_3_from_asn1tools(oracle, decoder, ues):
    listed = [{"ueID": ue_id(number), "measReport": report} for ue_id, number, report in ues]
    message = oracle.encode(
        MESSAGE, {"indicationMessage-formats": ("indicationMessage-Format3", {"ueMeasReportList": listed})}
    )
    expected = [row for _, number, report in ues for row in expected_rows(str(number), report)]
    assert decoded_rows(decoder.decode(message)) == expected
    assert decoded_rows(decoder.decode(message)) == expected


@given(st.lists(reals | numbers | st.just(math.nan), min_size=1, max_size=8), numbers, periods)
def test_asn1tools_reads_what_we_encode(oracle, values, ue, period_ms):
    columns = tuple(Column(f"M{index}") for index in range(len(values)))
    _, cell = oracle.decode(MESSAGE, encode_cell_message(columns, values, period_ms))["indicationMessage-formats"]
    _, ues = oracle.decode(MESSAGE, encode_ue_message(columns, [ue], [values], period_ms))["indicationMessage-formats"]
    assert ues["ueMeasReportList"] == [{"ueID": UE_IDS[0](ue), "measReport": cell}]
    assert cell["granulPeriod"] == period_ms
    np.testing.assert_array_equal(np.array([value for _, value in cell["measData"][0]["measRecord"]], float), values)


@given(st.lists(st.tuples(names, st.integers(0, 200)), min_size=1, max_size=5, unique_by=lambda pair: pair[0]), periods)
def test_asn1tools_reads_our_actions(oracle, measurements, period_ms):
    columns = tuple(Column(name, (("distBinZ", index),)) for name, index in measurements)
    action = oracle.decode("E2SM-KPM-ActionDefinition", Action(columns, period_ms, b"\x01\x00\x00\x7b").definition())
    _, content = action["actionDefinition-formats"]
    assert content["matchingUeCondList"][0]["testCondInfo"]["testValue"] == ("valueOctS", b"\x01\x00\x00\x7b")
    assert content["subscriptionInfo"] == {
        "measInfoList": [
            {"measType": ("measName", name), "labelInfoList": [{"measLabel": {"distBinZ": index}}]}
            for name, index in measurements
        ],
        "granulPeriod": period_ms,
    }

"""Bytes from real stacks, against the values that general ASN.1 libraries recorded for them."""

import math

import pytest

from xapp.e2.actions import ACTION, TRIGGER, Action
from xapp.e2.columns import Column, columns_of
from xapp.e2.envelope import decode_envelope, encode_envelope
from xapp.e2.errors import DecodeError
from xapp.e2.function import decode_function
from xapp.e2.header import decode_header
from xapp.e2.message import MessageDecoder


def of_kind(vectors, kind):
    found = [vector for vector in vectors.values() if vector["kind"] == kind and vector["expect"] == "ok"]
    assert found
    return found


def only(choice):
    (value,) = choice.values()
    return value


def recorded_values(report):
    return [[only(item) for item in record["measRecord"]] for record in report["measData"]]


def plain(blocks):
    return [[None if math.isnan(value) else value for value in row] for block in blocks for row in block.values]


def check_ue_reports(blocks, reports):
    assert plain(blocks) == [row for report in reports for row in recorded_values(report["measReport"])]
    numbers = [
        next(iter(only(report["ueID"]).values())) for report in reports for _ in report["measReport"]["measData"]
    ]
    assert [int(ue.partition(".")[0]) for block in blocks for ue in block.ues] == numbers


def test_every_message_gives_its_recorded_values(vectors):
    decoder = MessageDecoder()  # shared, so that what it remembers of one message meets all the others
    for vector in 2 * of_kind(vectors, "indication_message"):
        blocks = decoder.decode(vector["bytes"])
        content = only(vector["decoded"]["indicationMessage-formats"])
        if "measCondUEidList" in content:
            assert sum(plain(blocks), []) == sum(recorded_values(content), []), vector["id"]  # noqa: RUF017
        elif "ueMeasReportList" in content:
            check_ue_reports(blocks, content["ueMeasReportList"])
            content = content["ueMeasReportList"][0]["measReport"]
        else:
            assert plain(blocks) == recorded_values(content), vector["id"]
        assert blocks[0].layout.period_ms == content.get("granulPeriod")
        if "measInfoList" in content:
            assert blocks[0].layout.columns == columns_of(content["measInfoList"])


def test_every_indication_gives_its_recorded_fields(vectors):
    for vector in of_kind(vectors, "ric_indication"):
        listed = vector["decoded"]["initiatingMessage"]["value"]["RICindication"]["protocolIEs"]
        ies = {name: value for ie in listed for name, value in ie["value"].items()}
        envelope = decode_envelope(vector["bytes"])
        assert envelope == (
            bytes.fromhex(ies["RICindicationHeader"]),
            bytes.fromhex(ies["RICindicationMessage"]),
            ies["RICrequestID"]["ricRequestorID"],
            ies["RICrequestID"]["ricInstanceID"],
            ies["RANfunctionID"],
            ies["RICactionID"],
            ies.get("RICindicationSN"),
        )


def test_our_envelope_is_that_of_a_real_stack_and_of_pycrate(vectors):
    for name in ("ocudu-ue32", "synthetic-ue46-fragmented"):
        assert encode_envelope(decode_envelope(vectors[name]["bytes"])) == vectors[name]["bytes"]


def test_srsran_long_lengths(vectors):
    vector = vectors["ocudu-ue50"]
    blocks = MessageDecoder().decode(decode_envelope(vector["bytes"]).message)
    check_ue_reports(blocks, vector["decoded"]["indicationMessage-Format3"]["ueMeasReportList"])


def test_format_2_is_sorted_out_by_ue(vectors):
    blocks = MessageDecoder().decode(vectors["ocudu-style3-ind-msg"]["bytes"])
    newest = {block.ues[0]: (block.columns, block.values.item()) for block in blocks if block.age == 0}
    throughput = (Column("DRB.UEThpDl"),)
    assert newest == {"129": (throughput, 42), "8": (throughput, 45), "32": (throughput, 41)}


def test_every_header_gives_its_recorded_fields(vectors):
    for vector in of_kind(vectors, "indication_header"):
        fields, header = only(vector["decoded"]["indicationHeader-formats"]), decode_header(vector["bytes"])
        assert header.stamp.hex() == fields["colletStartTime"]
        assert (header.sender_name, header.vendor) == (fields.get("senderName"), fields.get("vendorName"))


def test_every_function_definition_gives_its_recorded_offer(vectors):
    for vector in of_kind(vectors, "ran_function_definition"):
        function = decode_function(vector["bytes"])
        assert function.oid == vector["decoded"]["ranFunction-Name"]["ranFunction-E2SM-OID"]
        for style in vector["decoded"]["ric-ReportStyle-List"]:
            names = tuple(measurement["measName"].rstrip("\0") for measurement in style["measInfo-Action-List"])
            assert function.styles[style["ric-ReportStyle-Type"]] == names


def test_every_trigger_is_encoded_as_recorded(vectors):
    for vector in of_kind(vectors, "event_trigger"):
        period_ms = only(vector["decoded"]["eventDefinition-formats"])["reportingPeriod"]
        assert Action((), period_ms).trigger() == vector["bytes"]
        assert TRIGGER.decode(vector["bytes"]) == vector["decoded"]


def test_actions_of_formats_1_and_4_are_encoded_as_recorded(vectors):
    wanted = {"actionDefinition-Format1", "actionDefinition-Format4"}
    actions = [
        v for v in of_kind(vectors, "action_definition") if wanted & v["decoded"]["actionDefinition-formats"].keys()
    ]
    assert len(actions) > 8
    for vector in actions:
        decoded = ACTION.decode(vector["bytes"])
        assert decoded["ric-Style-Type"] == vector["decoded"]["ric-Style-Type"]
        if not vector["id"].startswith("flexric-"):  # its generator adds extensions that we skip and never send
            assert ACTION.encode(decoded) == vector["bytes"], vector["id"]


def test_bug_report_8_our_actions_are_the_bytes_that_real_stacks_accept(vectors):
    names = ("DRB.RlcSduDelayDl", "DRB.UEThpDl", "DRB.UEThpUl", "RRU.PrbTotDl", "RRU.PrbTotUl")
    assert Action(tuple(map(Column, names)), 1000, b"\x01").definition() == vectors["oai-xapp-action-f4"]["bytes"]
    cell = Action((Column("DRB.UEThpUl"), Column("DRB.RlcSduDelayDl")), 100)
    assert cell.definition() == vectors["ocudu-style1-subreq-action"]["bytes"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ocudu-snr-neg-msg", "cut_off"),
        ("nsoran-msg", "other_schema"),
        ("nsoran-hdr", "other_schema"),
        ("radisys-rfd-draft", "other_schema"),
        ("e2sim-rfd-v1", "other_schema"),
        ("flexric2023-v3-indication-message-1", "other_schema"),
        ("flexric2023-v3-indication-message-2", "other_schema"),
        ("flexric2023-v3-indication-message-11", "other_schema"),
        ("ocudu-style1-subreq", "not_an_indication"),
    ],
)
def test_what_is_not_kpm_is_refused_by_name(vectors, name, reason):
    decoders = {
        "indication_message": MessageDecoder().decode,
        "indication_header": decode_header,
        "ran_function_definition": decode_function,
    }
    with pytest.raises(DecodeError) as refusal:
        decoders.get(vectors[name]["kind"], decode_envelope)(vectors[name]["bytes"])
    assert refusal.value.reason == reason


def test_no_prefix_of_a_message_is_accepted(vectors):
    decoder = MessageDecoder()
    for vector in of_kind(vectors, "indication_message"):
        message = vector["bytes"]
        decoder.decode(message)
        for length in range(0, len(message), 1 + len(message) // 60):
            with pytest.raises(DecodeError):
                decoder.decode(message[:length])

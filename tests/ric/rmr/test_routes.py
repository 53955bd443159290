import pytest

from xapp.errors import InputError
from xapp.ric.rmr import routes
from xapp.ric.rmr.message import Message
from xapp.ric.rmr.routes import RouteTable

SEED = "# routes\nnewrt|start\nrte|20011|a1:4562   # the mediator\nmse | 12050 | 7 | e2:38000\nnewrt|end\n"


def table_of(*records):
    table = RouteTable({"me:4560"})
    assert table.feed("\n".join(["newrt|start", *records, "newrt|end"])) == ["OK <id-missing> "]
    return table


def test_lookup_tries_the_subscription_and_then_the_type():
    table = table_of("mse|1|-1|any:1", "rte|1|seven:1|7")
    assert [table.targets(Message(1, sub_id=sub_id)) for sub_id in (7, 8)] == [["seven:1"], ["any:1"]]
    assert table.targets(Message(2)) == []


def test_records_for_other_senders_are_ignored_and_we_never_send_to_ourselves():
    table = table_of("mse|1,other:4560|-1|a:1", "mse|2,other:1,me:4560|-1|me:4560;b:1,me:4560")
    assert (table.targets(Message(1)), table.targets(Message(2))) == ([], ["b:1"])


def test_a_table_may_span_messages_and_counts_only_once_whole():
    table = table_of("rte|1|old:1")
    assert table.feed("newrt|start|t9\nrte|1|new:1\n") == []
    assert table.targets(Message(1)) == ["old:1"]
    assert table.feed("newrt|end|1\n") == ["OK t9 "]
    assert table.targets(Message(1)) == ["new:1"]


def test_an_unfinished_table_is_refused_when_the_next_starts():
    table = table_of()
    assert table.feed("newrt|start|a\nrte|1|x:1\nnewrt|start|b\nnewrt|end") == ["ERR a table not complete", "OK b "]
    assert table.targets(Message(1)) == []


def test_updates_merge_and_delete_but_not_before_a_full_pushed_table(tmp_path):
    update = "updatert|start\ndel|20011|-1\nrte|5|x:1\nupdatert|end|2"
    (tmp_path / "seed").write_text(SEED)
    table = RouteTable(set())
    table.seed(tmp_path / "seed")
    assert (table.feed(update), table.skipped) == ([], 0)

    table.feed(SEED)
    assert table.feed(update) == ["OK <id-missing> "]
    found = [table.targets(Message(*key)) for key in [(20011,), (5,), (12050, b"", 7)]]
    assert found == [[], ["x:1"], ["e2:38000"]]


def test_node_owners_outlive_a_new_table_until_deleted():
    table = table_of()
    table.feed("meid_map|start\nmme_ar|e2:1|gnb_1 gnb_2\nmeid_map|end|1\nnewrt|start\nrte|1|%meid\nnewrt|end")
    table.feed("meid_map|start\nmme_del|gnb_2\nmeid_map|end|1")
    assert [table.targets(Message(1, meid=node)) for node in ("gnb_1", "gnb_2")] == [["e2:1"], []]


@pytest.mark.parametrize("record", ["mse|x|-1|a:1", "mse|1|-1", "rte|1|a", "rte|1|a:70000", "rte||a:1", "what", "|"])
def test_an_unreadable_record_is_counted_and_changes_nothing(record):
    table = table_of("rte|1|good:1", record)
    assert (table.skipped, table.targets(Message(1))) == (1, ["good:1"])


def test_a_message_with_endless_tables_is_cut_short():
    table = table_of()
    assert (len(table.feed("updatert|start\n" * 1000)), table.skipped) == (routes.MAX_TABLES_PER_MESSAGE, 1)


def test_a_table_that_never_ends_is_given_up(monkeypatch):
    monkeypatch.setattr(routes, "MAX_TARGETS", 10)
    answers = table_of().feed("newrt|start|big\n" + "".join(f"rte|{number}|a:1\n" for number in range(20)))
    assert answers == ["ERR big more than 10 entries"]


@pytest.mark.parametrize(
    "text", [SEED, "\ufeff" + SEED, SEED.replace("\n", "\r\n"), SEED.replace("\n", "\r"), SEED.rstrip()]
)
def test_a_seed_file_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "seed").write_bytes(text.encode())
    table = RouteTable(set())
    table.seed(tmp_path / "seed")
    assert (table.ready, table.targets(Message(20011))) == (True, ["a1:4562"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "whole table"),
        (b"newrt|start\nrte|1|a:1\n", "whole table"),
        (b"newrt|start\nrte|1|a\nnewrt|end", "line 2"),
        (b"newrt|start\nnewrt|end|3", "expected 3 got 0"),
        (SEED.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_seed_file_is_named_and_keeps_the_routes(tmp_path, content, cause):
    (tmp_path / "seed").write_bytes(content)
    table = table_of("rte|1|kept:1")
    with pytest.raises(InputError, match=cause):
        table.seed(tmp_path / "seed")
    assert table.targets(Message(1)) == ["kept:1"]

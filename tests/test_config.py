import json

import pytest

from xapp.config import Settings, Sources, each_setting
from xapp.errors import InputError


def load(tmp_path, text=None, *overrides, name="settings.yaml", **environment):
    file = tmp_path / name
    if text is not None:
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Sources(file if text is not None else None, overrides, environment).load()


def test_flags_beat_variables_which_beat_the_file_which_beats_the_descriptor(tmp_path):
    descriptor = {"name": "jamwatch", "controls": {"api": {"port": 1, "tls_port": 1, "max_streams": 1}, "shards": 4}}
    (tmp_path / "config-file.json").write_text(json.dumps(descriptor))
    loaded = load(
        tmp_path,
        "api: {port: 2, tls_port: 2, max_streams: 2}",
        "api.port=4",
        XAPP_DESCRIPTOR_PATH=str(tmp_path),
        JAMWATCH_API__PORT="3",
        JAMWATCH_API__TLS_PORT="3",
        JAMWATCH_SHARDS="",
    )
    api = loaded.api
    assert (api.port, api.tls_port, api.max_streams, loaded.shards) == (4, 3, 2, 4)


def test_names_and_secrets_stay_as_they_were_typed(tmp_path):
    text = (
        "cells:\n  010: [no, 1e3]\nwebhook:\napi:\n  read_token: 01234567890123456789\nric: {rmr: {route_port: null}}"
    )
    settings = load(tmp_path, text, 'api.allowed_hosts=["a"]', "api.host=[::1]", "model=a=b", "log_level=DEBUG")
    assert settings.cells == {"010": ["no", "1e3"]} and settings.ric.rmr.route_port is None
    assert settings.log_level == "debug"
    assert settings.api.read_token.get_secret_value() == "01234567890123456789"
    assert (settings.api.allowed_hosts, settings.api.host, str(settings.model)) == (["a"], "[::1]", "a=b")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("s.yaml", "# é\r\nshards: 3\r\n"), ("s.json", '{\r\n\t"shards": 3}')])
def test_a_file_from_any_editor_reads_the_same(tmp_path, encoding, name, text):
    assert load(tmp_path, text.encode(encoding), name=name).shards == 3


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("api: {prot: 1}", r"api.prot is not a setting \(did you mean api.port\?\)"),
        ("false_alarms_per_week: 2", "did you mean detect.false_alarms_per_week"),
        ("api: {port: many}", "api.port: .*integer"),
        ("shards: 2\nshard: 2", "shard must be below shards"),
        ("shards: 2\nshards: 3", "shards is given twice"),
        ("shards: 2\napi: {write_token: hush: [}", "line 2"),
        ("api: {write_token: hush}", "api.write_token"),
        ("- a", "expected YAML or JSON"),
        (b"\x00\x01", "settings.yaml"),
        ("a: &a {b: *a}", "settings.yaml"),
        pytest.param(ALIAS_BOMB, "over 20000 values", id="aliases"),
        pytest.param("#" * (1 << 21), "too large", id="large"),
    ],
)
def test_a_mistake_is_named_without_showing_a_secret(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as raised:
        load(tmp_path, text)
    assert "hush" not in str(raised.value)


def test_a_missing_file_or_value_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.yaml"):
        load(tmp_path, JAMWATCH_CONFIG=str(tmp_path / "gone.yaml"))
    with pytest.raises(InputError, match="KEY=VALUE"):
        load(tmp_path, None, "api.port")


def test_variables_that_set_nothing_are_pointed_out_but_not_those_of_kubernetes():
    names = ["JAMWATCH_API_PORT", "JAMWATCH_SERVICE_HOST", "JAMWATCH_SIDECAR_TOKEN", "JAMWATCH_SHARDS", "HOME"]
    sources = Sources(environment=dict.fromkeys(names, "1"))
    assert sources.ignored_variables() == ["JAMWATCH_API_PORT"] and sources.load().shards == 1


def test_every_setting_is_listed_with_a_description_and_no_secret():
    listed = list(each_setting(Settings(api={"read_token": "hush" * 5})))
    assert ("store.redis.namespace", "jamwatch") in [(name, value) for name, value, _ in listed]
    assert [name for name, _, description in listed if not description] == [] and "hush" not in repr(listed)

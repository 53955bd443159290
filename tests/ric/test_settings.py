import pytest
from pydantic import ValidationError

from xapp.ric.settings import SET_BY_OSC_CHARTS, RicSettings


@pytest.fixture(autouse=True)
def outside_any_ric(monkeypatch):
    for variable in (*SET_BY_OSC_CHARTS, "RMR_RTG_SVC", "RMR_CTL_PORT"):
        monkeypatch.delenv(variable, raising=False)


def test_with_no_ric_around_no_host_is_called():
    settings = RicSettings()
    assert (settings.platform, settings.subscribes, settings.a1.enabled, settings.alarms.enabled) == (
        "static",
        False,
        False,
        False,
    )
    assert RicSettings.model_validate(settings.model_dump()) == settings


def test_the_generated_charts_environment_is_enough(monkeypatch):
    monkeypatch.setenv("RMR_SRC_ID", "service-ricxapp-jamwatch-2-rmr.ricxapp")
    settings = RicSettings()
    assert (settings.platform, settings.own_host) == ("osc", "service-ricxapp-jamwatch-2-http.ricxapp")
    assert settings.url_of("submgr") == "http://service-ricplt-submgr-http.ricplt:8088"
    assert (settings.a1.enabled, settings.alarms.enabled, settings.rmr.route_port) == (True, True, 4561)


def test_one_setting_fits_oran_sc_ric():
    settings = RicSettings(platform="oran-sc-ric")
    assert [settings.url_of(part) for part in ("appmgr", "e2mgr", "submgr")] == [
        None,
        "http://10.0.2.11:3800",
        "http://10.0.2.13:8088",
    ]
    assert (settings.own_host, settings.rmr.route_port) == ("10.0.2.20", None)
    assert (settings.a1.enabled, settings.alarms.enabled) == (False, False)
    assert RicSettings(platform="oran-sc-ric", alarms={"url": "http://127.0.0.1:1"}).alarms.enabled


def test_slices_are_read_once_each():
    assert RicSettings(slices=[1, "1-FFFFFF", "2-00007b"]).slice_ids() == [b"\x01", b"\x02\x00\x00\x7b"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"slices": ["256"]},
        {"slices": ["1-7b"]},
        {"platform": "osc", "name": "my-http-app"},
        {"submgr_url": "submgr:8088"},
    ],
)
def test_what_the_ric_could_not_use_is_refused(wrong):
    with pytest.raises(ValidationError):
        RicSettings(**wrong)

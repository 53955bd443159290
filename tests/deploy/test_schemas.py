import json
import runpy
from importlib.metadata import version

import jsonschema
import pytest
import yaml

from tests.deploy.chart import CHART, ROOT, helm, render
from xapp.config import Sources


def test_the_generated_files_follow_the_settings_model():
    for path, content in runpy.run_path(ROOT / "scripts/write_schemas.py")["files"]().items():
        assert path.read_text() == content, f"{path.name} is stale: run python scripts/write_schemas.py"


def test_the_descriptor_fits_its_schema_and_loads():
    schema = json.loads((ROOT / "descriptors/schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    descriptor = json.loads((ROOT / "descriptors/config-file.json").read_text())
    jsonschema.Draft7Validator({"properties": {"controls": schema}}).validate(descriptor)  # as the onboarder nests it
    assert Sources(environment={"XAPP_DESCRIPTOR_PATH": str(ROOT / "descriptors")}).load().log_level == "info"


def test_the_chart_has_the_version_of_the_package():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version("jamwatch")


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"settings": {"detect": {"false_alarms": 2}}}, "false_alarms"),
        ({"sidecar": {"enable": True}}, "enable"),
        ({"shards": 0}, "shards"),
        ({"name": "http-watch"}, "name"),
        ({"settings": {"api": {"port": 9000}}}, "api.port"),
        ({"settings": {"webhook": {"secret": "a-secret-in-the-open"}}}, "webhook.secret"),
    ],
)
def test_a_wrong_value_is_refused_by_name(values, named):
    with pytest.raises(RuntimeError, match=named):
        render(**values)


def test_a_namespace_that_the_ric_cannot_route_to_is_refused():
    with pytest.raises(RuntimeError, match="--namespace ricxapp"):
        helm("template", "jamwatch", CHART, namespace="default")
    assert helm("template", "jamwatch", CHART, namespace="lab", values={"settings": {"ric": {"enabled": False}}})


def test_each_shard_has_its_own_name_and_services():
    objects = render(shards=2)
    for shard, name in enumerate(["jamwatch", "jamwatch-1"]):
        pod = objects["Deployment", f"ricxapp-{name}"]["spec"]["template"]
        variables = {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}
        assert variables["RMR_SRC_ID"] == f"service-ricxapp-{name}-rmr.ricxapp"
        assert (variables["JAMWATCH_SHARD"], variables["JAMWATCH_SHARDS"]) == (str(shard), "2")
        for service in ("http", "rmr"):
            assert (
                objects["Service", f"service-ricxapp-{name}-{service}"]["spec"]["selector"] == pod["metadata"]["labels"]
            )

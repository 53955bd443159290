"""Write the descriptor and the schemas from the settings model: python scripts/write_schemas.py"""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from xapp.api.settings import ApiSettings
from xapp.config import Settings
from xapp.ric.registration import Identity, routing_descriptor
from xapp.ric.rmr.settings import DATA_PORT, ROUTE_PORT

ROOT = Path(__file__).parents[1]
NAME = "jamwatch"
HTTP_PORT = ApiSettings.model_fields["port"].default
DRAFT = "http://json-schema.org/draft-07/schema#"


def settings_schema() -> dict[str, Any]:
    """With no $ref, which breaks when the onboarder nests this schema in its own."""
    schema = Settings.model_json_schema(ref_template="{model}")
    definitions = schema.pop("$defs")

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        referred = inlined(definitions[node["$ref"]]) if "$ref" in node else {}
        return referred | {key: inlined(value) for key, value in node.items() if key != "$ref"}

    return {"$schema": DRAFT, **inlined(schema)}


def descriptor() -> dict[str, Any]:
    def probe(name: str) -> dict[str, Any]:
        path = f"/ric/v1/health/{name}"
        return {"httpGet": {"path": path, "port": HTTP_PORT}, "initialDelaySeconds": 10, "periodSeconds": 10}

    image = {"registry": "registry.example.com", "name": NAME, "tag": version(NAME)}
    return {
        **routing_descriptor(Identity(NAME, NAME, HTTP_PORT, DATA_PORT, ROUTE_PORT)),
        "containers": [{"name": NAME, "image": image}],
        "livenessProbe": probe("alive"),
        "readinessProbe": probe("ready"),
        "controls": Settings().model_dump(mode="json", include={"log_level", "detect"}),
    }


def values_schema() -> dict[str, Any]:
    def section(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": False, "properties": properties}

    text, flag, anything, items = ({"type": kind} for kind in ("string", "boolean", "object", "array"))
    service_type = {"enum": ["ClusterIP", "NodePort", "LoadBalancer"]}
    settings = settings_schema()
    chart_sets = ("shard", "shards")
    own = {name: schema for name, schema in settings["properties"].items() if name not in chart_sets}
    values = section(
        name={"type": "string", "pattern": "^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$", "not": {"pattern": "http"}},
        image=section(repository=text, tag=text, pullPolicy={"enum": ["Always", "IfNotPresent", "Never"]}),
        imagePullSecrets=items,
        shards=settings["properties"]["shards"],
        settings=section(**own),
        env=items,
        tokens=section(existingSecret=text),
        tls=section(existingSecret=text),
        persistence=section(enabled={"enum": [True, False, "auto"]}, size=text, storageClass=text),
        resources=anything,
        sidecar=section(enabled=flag, serviceType=service_type, env=items, resources=anything),
        feeds=section(serviceType=service_type),
        networkPolicy=section(enabled=flag, platformNamespace=text, operators=items, radios=items),
        serviceMonitor=section(enabled=flag, prometheusNamespace=text, labels=anything),
        alertRules=section(enabled=flag, labels=anything),
        volumes=items,
        volumeMounts=items,
        nodeSelector=anything,
        tolerations=items,
        **{"global": anything},
    )
    return {"$schema": DRAFT, **values}


def files() -> dict[Path, str]:
    documents = {
        "descriptors/config-file.json": descriptor(),
        "descriptors/schema.json": settings_schema(),
        "helm/values.schema.json": values_schema(),
    }
    return {ROOT / name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()} | {
        ROOT / "helm/alerts.yaml": (ROOT / "monitoring/alerts.yaml").read_text()  # a chart reads only its own files
    }


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content)

"""Examines a running service through its REST API. Only it can know about subscriptions and routes."""

from typing import Any
from urllib.parse import quote

import httpx
import numpy as np

from xapp.api.settings import ApiSettings
from xapp.detect.coverage import is_limited
from xapp.errors import InputError
from xapp.kpi import COLUMN, KPIS
from xapp.service.doctor.findings import Diagnosis
from xapp.service.doctor.values import Survey
from xapp.sources.wording import counted, listed

TIMEOUT_S = 10.0
MOST_CELLS_SURVEYED = 20
LINK_OF_NODE_STATE = {"unusable": "node", "subscribing": "subscription", "never_reported": "route", "stopped": "route"}
LINK_OF_PEER = {"submgr": "subscription", "appmgr": "route"}  # without registration, rtmgr makes no route
LINK_OF_PART = {"config": "settings", "feeds": "feed", "spectrum": "watchdog", "cells": "cell"}
ANY_ADDRESS = (None, "0.0.0.0", "::")

Json = dict[str, Any]


def local_url(api: ApiSettings) -> str:
    host = "127.0.0.1" if api.host in ANY_ADDRESS else api.host
    return str(httpx.URL(scheme="http", host=host, port=api.port))


def examine_service(url: str, api: ApiSettings) -> Diagnosis | None:
    """None if nothing listens there."""
    token = api.read_token or api.write_token
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=TIMEOUT_S, trust_env=False) as client:
            return _examine(client)
    except httpx.ConnectError:
        return None
    except httpx.HTTPStatusError as error:
        refused = error.response.status_code in (401, 403)
        remedy = "Set api.read_token to the service's" if refused else "Is that jamwatch? Check api.port"
        raise InputError(f"{url} answers with status {error.response.status_code}. {remedy}") from error
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{url} does not answer as jamwatch does ({error}). Check api.port or --url") from error


def _examine(client: httpx.Client) -> Diagnosis:
    def get(path: str) -> Json:
        return dict(client.get(path).raise_for_status().json())

    diagnosis, status, cells = Diagnosis(), get("/v1/status"), get("/v1/cells")["items"]
    parts = {part["name"]: part for part in status["parts"]}
    diagnosis.add("settings", "ok", f"jamwatch {status['version']} runs at {client.base_url}")
    diagnosis.add("model", "ok", status["model"])
    sees_enough = bool(cells) and not any(is_limited(set(cell["kpis"])) for cell in cells)
    _examine_ric(diagnosis, parts.pop("ric", None), sees_enough)
    examine_feeds(diagnosis, parts["feeds"]["items"])
    for name, part in parts.items():
        if name != "feeds" or not any(feed["problem"] for feed in part["items"]):
            diagnosis.judge(LINK_OF_PART.get(name, name), [part["problem"]], _good_news(name, part["items"]))
    names = [cell["cell"] for cell in cells]
    _examine_names(diagnosis, parts, names)
    if not cells and not diagnosis.first_broken():
        remedy = "add a feed, set ric.platform so that nodes are subscribed to, or check the static RMR route"
        diagnosis.add("node", "broken", f"no report has arrived from any source: {remedy}")

    survey = Survey()
    diagnosis.kpis |= {cell["cell"]: set(cell["kpis"]) for cell in cells}
    for name in names[:MOST_CELLS_SURVEYED]:
        history = get(f"/v1/cells/{quote(name, safe='')}/history")
        values = np.full((len(history["time"]), len(KPIS)), np.nan)
        for kpi, series in history["kpis"].items():
            values[:, COLUMN[kpi]] = np.array(series["value"], np.float64)
        survey.add_values(name, values)
    survey.conclude(diagnosis)
    return diagnosis


def examine_feeds(diagnosis: Diagnosis, feeds: list[Json]) -> None:
    for feed in feeds:
        if feed["state"] == "waiting" and not feed["problem"]:
            diagnosis.add("feed", "unchecked", f"{feed['name']}: has only just started")
            continue
        heard = listed(feed["cells"]) or "no cell until a UE attaches"
        well = f"{feed['name']}: {counted(feed['messages'], 'message')} from {feed['address']}, naming {heard}"
        diagnosis.judge("feed", [feed["problem"] and f"{feed['name']}: {feed['problem']}"], well)


def _good_news(part: str, items: list[Json]) -> str | None:
    if part == "store":
        return "state is being kept"
    if part == "spectrum":
        return ", ".join(f"{item['name']} is {item['state']}" for item in items) or "the sidecar has no watchdog yet"
    return None


def _examine_ric(diagnosis: Diagnosis, part: Json | None, sees_enough: bool) -> None:
    if part is None:
        return
    nodes = part["items"]
    usable = [node for node in nodes if node["state"] != "unusable"]
    if (problem := part["problem"]) and not problem.startswith("E2 node"):
        diagnosis.add(next((link for peer, link in LINK_OF_PEER.items() if peer in problem), "node"), "broken", problem)
    for node in nodes:
        if node["problem"]:
            link = LINK_OF_NODE_STATE.get(node["state"], "decoding" if "refused" in node["problem"] else "values")
            # A CU beside its DUs is of no use, and no fault.
            diagnosis.add(link, "note" if link == "node" and usable else "broken", f"{node['node']}: {node['problem']}")
        elif node["state"] != "reporting":
            diagnosis.add(
                LINK_OF_NODE_STATE[node["state"]], "note", f"{node['node']}: {node['state']}".replace("_", " ")
            )
        if node.get("enable") and not sees_enough:  # a joined feed may already stand in
            diagnosis.add("feed", "note", f"{node['node']}: {node['enable']}")
    if usable:
        diagnosis.add("node", "ok", listed([node["node"] for node in usable]))
    if active := [each for node in nodes for each in node.get("subscriptions", ()) if each["state"] == "active"]:
        diagnosis.add("subscription", "ok", f"{len(active):,} active")
    if indications := part["counters"].get("indications"):
        diagnosis.add("route", "ok", f"{counted(indications, 'indication')} received")
        if not any(finding.link == "decoding" for finding in diagnosis.findings):
            refused = sum(count for name, count in part["counters"].items() if name.startswith("refused_"))
            diagnosis.add("decoding", "ok", f"{refused:,} of them refused")


def _examine_names(diagnosis: Diagnosis, parts: dict[str, Json], cells: list[str]) -> None:
    if not cells:
        return
    sources = parts["cells"]["items"]
    heard = listed([source["key"] for source in sources if source["source"]]) or "none"
    for source in sources:
        if source["state"] == "never heard":
            diagnosis.add("cell", "note", f"`cells` lists {source['key']}, which no source has sent. Heard: {heard}")
    for watchdog in parts.get("spectrum", {}).get("items", ()):
        if watchdog["cells"] and not set(watchdog["cells"]) & {source["cell"] for source in sources}:
            text = f"{watchdog['name']} is set to hear {listed(watchdog['cells'])}, but no source reports such a cell"
            diagnosis.add("watchdog", "broken", f"{text}. Correct spectrum.cells: the cells are {listed(cells)}")
    if not parts["cells"]["problem"]:
        diagnosis.add("cell", "ok", listed(cells))

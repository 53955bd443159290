import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm"
NAMESPACE = "ricxapp"


def helm(*words, values=None, program="helm", environment=None, namespace=NAMESPACE):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = [program, *map(str, words), "--namespace", namespace, *(["--values", "-"] if values is not None else [])]
    environment = environment or os.environ | {"KUBECONFIG": os.devnull}
    done = subprocess.run(command, input=json.dumps(values), env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def render(**values):
    """The chart's objects by kind and name."""
    documents = yaml.safe_load_all(helm("template", "jamwatch", CHART, values=values))
    return {(document["kind"], document["metadata"]["name"]): document for document in documents if document}

"""Reads the YAML files that people edit by hand: networks, column maps and KPM profiles."""

from pathlib import Path
from typing import Any

import yaml

from xapp.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8


def read_yaml(path: Path) -> Any:
    """Errors leave it to the caller to name the file."""
    try:
        with path.open("rb") as file:
            return parse_yaml(text_of(file.read(MAX_BYTES + 1)))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def text_of(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES // 1024} KiB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as UTF-8") from None


def parse_yaml(text: str) -> Any:
    """Every scalar but `null` stays text, so that the names `no` and `010` are not taken for false and 8."""
    root = compose(text)
    return root and _plain(root)


class _Loader(yaml.BaseLoader):
    """Refuses what could make a small file expensive to read."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"line {line}: aliases are not supported; write the value out")
        if self.depth > MAX_DEPTH:
            raise InputError(f"line {line}: nested too deeply")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def compose(text: str) -> Any:
    try:
        return yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(f"line {line}: not valid YAML: {error.problem}{context}") from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return None if node.value in ("null", "~") and not node.style else node.value
    entries: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"line {key.start_mark.line + 1}: write the key without brackets, as in `absent, present`")
        if key.value in entries:
            raise InputError(f"line {key.start_mark.line + 1}: `{key.value}` appears twice")
        entries[key.value] = _plain(value)
    return entries

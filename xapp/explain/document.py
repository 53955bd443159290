"""The network file as YAML text: reading it strictly, and rewriting its numbers with every comment kept."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from xapp.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8

Location = tuple[str, ...]


def read_document(text: str) -> Any:
    """Every scalar stays text, so that a state called `no` or `off` is not taken for a boolean."""
    return _plain(_compose(text))


def with_numbers(text: str, numbers: Mapping[Location, float | Sequence[float]]) -> str:
    """The same text with other numbers at these paths of keys."""
    root, edits = _compose(text), []
    for location, value in numbers.items():
        node = root
        for key in location:
            node = next(child for name, child in node.value if name.value == key)
        pairs = zip(node.value, value, strict=True) if isinstance(value, Sequence) else [(node, value)]
        edits += [(scalar.start_mark.index, scalar.end_mark.index, f"{number:.4g}") for scalar, number in pairs]
    for start, end, number in sorted(edits, reverse=True):
        text = text[:start] + number + text[end:]
    return text


class _Loader(yaml.BaseLoader):
    """Refuses what could make a small file expensive to read."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            raise InputError(f"line {event.start_mark.line + 1}: aliases are not supported; write the value out")
        if self.depth > MAX_DEPTH:
            raise InputError(f"line {event.start_mark.line + 1}: nested too deeply")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _compose(text: str) -> Any:
    try:
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise InputError(f"line {line}: not valid YAML: {error.problem}{context}") from None
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError("expected the sections `format`, `causes` and `nodes`")
    return root


def _plain(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return node.value
    entries: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"line {key.start_mark.line + 1}: write the key without brackets, as in `absent, present`")
        if key.value in entries:
            raise InputError(f"line {key.start_mark.line + 1}: `{key.value}` appears twice")
        entries[key.value] = _plain(value)
    return entries

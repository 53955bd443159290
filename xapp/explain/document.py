"""Rewrites the numbers of a network file, with every comment kept."""

from collections.abc import Mapping, Sequence

from xapp.yaml_text import compose

Location = tuple[str, ...]


def with_numbers(text: str, numbers: Mapping[Location, float | Sequence[float]]) -> str:
    """The same text with other numbers at these paths of keys."""
    root, edits = compose(text), []
    for location, value in numbers.items():
        node = root
        for key in location:
            node = next(child for name, child in node.value if name.value == key)
        pairs = zip(node.value, value, strict=True) if isinstance(value, Sequence) else [(node, value)]
        edits += [(scalar.start_mark.index, scalar.end_mark.index, f"{number:.4g}") for scalar, number in pairs]
    for start, end, number in sorted(edits, reverse=True):
        text = text[:start] + number + text[end:]
    return text

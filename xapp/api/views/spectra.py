"""Spectrograms and waterfalls, ready for a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xapp.api.views.render import png_address

if TYPE_CHECKING:
    from xapp.spectrum.waterfall import Waterfall


@dataclass(frozen=True)
class Spectrum:
    caption: str
    waterfall: "Waterfall"
    scale_db: tuple[float, float]
    image: str


def on_one_scale(captioned: Sequence[tuple[str, "Waterfall"]]) -> list[Spectrum]:
    """The pictures of one watchdog share their colours, or a jammer would look no brighter than the cell."""
    spectra = []
    for caption, waterfall in captioned:
        scales = [other.scale_db() for _, other in captioned if other.watchdog == waterfall.watchdog]
        scale = min(low for low, _ in scales), max(high for _, high in scales)
        spectra.append(Spectrum(caption, waterfall, scale, png_address(waterfall.png(scale))))
    return spectra

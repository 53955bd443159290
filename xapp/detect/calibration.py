"""Learn a site from recordings that are believed to be clean."""

from collections.abc import Iterable

import numpy as np

from xapp.detect.engine import Engine
from xapp.detect.model import Model, Site
from xapp.kpi import Reports


class _CalibratingEngine(Engine):
    """Gives the data the benefit of the doubt, but still learns nothing from plain jamming."""

    tolerance = 1.5


def calibrate(runs: Iterable[Iterable[Reports]]) -> Site:
    site, network = Site(), Model().network
    for run in runs:
        engine = _CalibratingEngine(Model(site, network=network))
        for reports in run:
            engine.observe(reports)
        site = _updated(site, engine.site())
    return site


def _updated(site: Site, learned: Site) -> Site:
    kept = [index for index, name in enumerate(site.names) if name not in learned.index]
    cells = np.zeros(len(kept) + len(learned.names), site.cells.dtype)
    cells[: len(kept)], cells[len(kept) :] = site.cells[kept], learned.cells
    return Site((*(site.names[index] for index in kept), *learned.names), cells)

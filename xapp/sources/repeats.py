"""Some sources stamp several reports of a UE with one time. The engine takes one report per UE and time."""

import numpy as np
from numpy.typing import NDArray


def settle_repeats(
    keys: NDArray[np.float64], values: NDArray[np.float64], whole_seconds: bool
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """For rows sorted by key: which to keep, and what to add to each kept row's time.

    Where times are whole seconds, a UE's different reports are spread evenly over the second, the first one staying
    where it is. Otherwise only the first is kept. An exact copy is never kept.
    """
    is_first = np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    if is_first.all() or not whole_seconds:
        return is_first, np.zeros(np.count_nonzero(is_first))
    group = np.cumsum(is_first) - 1
    repeated = np.flatnonzero(np.bincount(group)[group] > 1)
    contents = np.column_stack([group[repeated], np.nan_to_num(values[repeated], nan=np.inf)])
    keep = is_first.copy()
    keep[repeated[np.unique(contents.view(f"V{contents[0].nbytes}"), return_index=True)[1]]] = True
    group = group[keep]
    place = np.arange(len(group)) - np.flatnonzero(is_first[keep])[group]
    return keep, place / np.bincount(group)[group]

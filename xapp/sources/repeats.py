"""Some sources stamp several reports of a UE with one time. The engine takes one."""

import numpy as np
from numpy.typing import NDArray


def merge_repeats(
    records: NDArray[np.float64], key_columns: int, first_value: int
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Average the values of neighbouring records whose first `key_columns` agree.

    Returns the merged records and, for each original one, the index of the record that it went into.
    """
    is_new = np.ones(len(records), bool)
    is_new[1:] = (records[1:, :key_columns] != records[:-1, :key_columns]).any(axis=1)
    group = np.cumsum(is_new) - 1
    if is_new.all():
        return records, group
    starts = np.flatnonzero(is_new)
    values = records[:, first_value:]
    known = ~np.isnan(values)
    merged = records[starts]
    with np.errstate(invalid="ignore"):
        totals = np.add.reduceat(np.where(known, values, 0), starts)
        merged[:, first_value:] = totals / np.add.reduceat(known, starts, dtype=np.int64)
    return merged, group

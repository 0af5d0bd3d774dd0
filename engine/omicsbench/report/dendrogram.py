"""A tree of thousands of genes as a chart, with no more lines than a page can tell apart."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list

from omicsbench.report import vega
from omicsgraph.modules.colours import colour, rgb

_COLUMNS, _LEVELS, _WIDTH = 1400, 500, 760
_HANG = 0.03  # how far a leaf hangs below its merge, as a share of the heights' range


def dendrogram(linkage: np.ndarray, bands: Mapping[str, np.ndarray]) -> vega.Spec:
    """Below it stands a band of colours for each numbering of the genes' modules."""
    order = leaves_list(linkage)
    columns = min(_COLUMNS, 4 * len(order))
    scale = {"domain": [0, columns], "nice": False}
    x = {"field": "x", "type": "quantitative", "axis": None, "scale": scale}
    y = vega.number("y", "1 - topological overlap", nice=False) | {"axis": {"grid": False}}
    style = {"color": "black", "strokeWidth": 0.5, "tooltip": None, "aria": False}
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    lines = vega.layer("rule", style, x=x, y=y, **ends) | {"width": _WIDTH, "height": 300}

    shown = order[((np.arange(columns) + 0.5) * len(order) / columns).astype(int)]
    runs = pd.concat(_band(name, labels[shown]) for name, labels in bands.items())
    fill = {"field": "rgb", "type": "nominal", "scale": None}
    boxes = vega.layer("rect", x=x, x2={"field": "x2"}, y=vega.name("band"), color=fill)
    boxes["encoding"]["tooltip"] = {"field": "module"}
    boxes |= {"data": vega.values(runs), "width": _WIDTH, "height": {"step": 26}}
    return vega.chart(_lines(linkage, order, columns), vconcat=[lines, boxes], spacing=4)


def _lines(linkage: np.ndarray, order: np.ndarray, columns: int) -> pd.DataFrame:
    """The tree is drawn on a grid, whose runs of filled cells become the lines."""
    genes, heights = len(order), linkage[:, 2]
    span = max(np.ptp(heights), 1e-6)
    bottom, step = heights.min() - _HANG * span, (1 + _HANG) * span / (_LEVELS - 1)
    levels = np.round((heights - bottom) / step).astype(int)
    places = ((np.argsort(order) + 0.5) * columns / genes).tolist()
    upright, flat = np.zeros((columns, _LEVELS), bool), np.zeros((_LEVELS, columns), bool)
    for children, level in zip(linkage[:, :2].astype(int).tolist(), levels, strict=True):
        for child in children:
            foot = max(level - int(_HANG * _LEVELS), 0) if child < genes else levels[child - genes]
            upright[int(places[child]), foot:level] = True
        left, right = sorted(places[child] for child in children)
        flat[level, int(left) : int(right)] = True
        places.append((left + right) / 2)
    (x, y, y2), (at, start, end) = _runs(upright), _runs(flat)
    xs = {"x": np.r_[x, start] + 0.5, "x2": np.r_[x, end] + 0.5}
    return pd.DataFrame(
        xs | {"y": bottom + step * np.r_[y, at], "y2": bottom + step * np.r_[y2, at]}
    )


def _runs(filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's row, start and end."""
    rows, edges = np.nonzero(np.diff(filled, prepend=False, append=False))
    return rows[::2], edges[::2], edges[1::2]


def _band(name: str, labels: np.ndarray) -> pd.DataFrame:
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    looks = {"module": [*map(colour, labels[starts])], "rgb": [*map(rgb, labels[starts])]}
    return pd.DataFrame({"band": name, "x": starts, "x2": [*starts[1:], len(labels)], **looks})

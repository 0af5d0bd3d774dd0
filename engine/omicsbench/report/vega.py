"""The parts that the report's Vega-Lite charts share. Users' names enter them as data only."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from omicsbench.core.metrics import Metric

Spec = dict[str, Any]

# Okabe and Ito's colours, and a shape each for readers who see none of them.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8a8a8a")
GREY = COLOURS[-1]
OWN_Y_AXES = {"scale": {"y": "independent"}}
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "triangle-left")
_STYLE = {
    "background": "white",
    "font": "sans-serif",
    "view": {"stroke": None},
    "range": {"category": COLOURS, "symbol": _SHAPES},
    "mark": {"color": COLOURS[0], "tooltip": True},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#e8ebee",
    },
    "axisYDiscrete": {"labelLimit": 300, "ticks": False, "domain": False, "labelPadding": 8},
    "legend": {
        "labelFontSize": 12,
        "orient": "top",
        "title": None,
        "labelLimit": 200,
        "columns": 3,
        "columnPadding": 30,  # which leaves room for a wider font
    },
    "title": {"fontSize": 13, "limit": 380},
    "text": {"fontSize": 11},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "title": None},
}


class Series(NamedTuple):
    """A column whose values get a colour each. `levels` are those of the whole report."""

    field: str
    levels: Sequence[str]

    def encoding(self, data: pd.DataFrame) -> Spec:
        # With one stated domain, colours and shapes share a legend.
        present = [level for level in self.levels if level in set(data[self.field])]
        return name(self.field, scale={"domain": [*self.levels]}, legend={"values": present})


def chart(data: pd.DataFrame, **spec: Any) -> Spec:
    return _drawable({"data": values(data), "config": _STYLE, **spec})


def _drawable(part: Any) -> Any:
    """With short numbers and no control characters, on which vl-convert ends the process."""
    if isinstance(part, dict):
        return {key: _drawable(one) for key, one in part.items()}
    if isinstance(part, list):
        return [*map(_drawable, part)]
    if isinstance(part, str):
        return "".join(letter if letter.isprintable() else " " for letter in part)
    return float(f"{part:.6g}") if isinstance(part, float) else part


def values(data: pd.DataFrame) -> Spec:
    return {"values": json.loads(data.to_json(orient="records", double_precision=15))}


def number(field: str, title: str | None, **scale: Any) -> Spec:
    scale = scale if scale.get("type") == "log" else {"zero": False, **scale}
    # Vega-Lite puts a title into an expression, and does not escape its backslashes.
    title = title and title.replace("\\", "/")
    look = {"scale": scale, "axis": {"tickCount": 6}}
    return {"field": field, "type": "quantitative", "title": title, **look}


def name(field: str, **more: Any) -> Spec:
    """In the order of the data."""
    return {"field": field, "type": "nominal", "title": None, "sort": None, **more}


def layer(mark: str, style: Spec | None = None, **encoding: Any) -> Spec:
    return {"mark": {"type": mark, **(style or {})}, "encoding": encoding}


def points(**encoding: Any) -> Spec:
    return layer("point", {"filled": True, "size": 70, "opacity": 1}, **encoding)


def guide(mark: str = "rule", style: Spec | None = None, **at: float) -> Spec:
    """A dashed line or a band at fixed values."""
    style = style or {"strokeDash": [4, 4], "color": "#555"}
    encoding = {channel: {"datum": value} for channel, value in at.items()}
    return {"data": {"values": [{}]}, **layer(mark, style | {"tooltip": None}, **encoding)}


def margin_guides(margin: float) -> list[Spec]:
    """A line at no difference, in a band of the differences that are too small to matter."""
    return [guide("rect", {"color": GREY, "opacity": 0.15}, x=-margin, x2=margin), guide(x=0)]


def forest(
    data: pd.DataFrame,
    value: str,
    title: str,
    *,
    by: Series | None = None,
    guides: Sequence[Spec] = (),
    dodge: bool = False,
    also: Sequence[str] = (),
) -> Spec:
    """A point and its interval for each `row`. With `dodge`, the series of a row stand apart.

    `also` are further columns to keep.
    """
    columns = ["row", *([by.field] if by else []), value, f"{value}_low", f"{value}_high", *also]
    kinds = by.encoding(data) if by else None
    shared = {"y": name("row")} | ({"color": kinds} if kinds else {})
    shared |= {"yOffset": name(by.field)} if by and dodge else {}
    series = data[by.field].nunique() if by and dodge else 1
    low, high = number(f"{value}_low", title, nice=False, padding=12), {"field": f"{value}_high"}
    marks = [
        layer("rule", {"strokeWidth": 2}, **shared, x=low, x2=high),
        points(**shared, x=number(value, title), **({"shape": kinds} if kinds else {})),
    ]
    height = {"step": max(12 + 9 * series, 22), "for": "position"}
    return chart(data[columns], layer=[*guides, *marks], width=420, height=height)


def with_choice(spec: Spec, field: str, label: str) -> Spec:
    """Shows the rows with one value of `field`, which the reader picks from a menu.

    The title names it, so that a saved or printed figure says what it shows.
    """
    options = list(dict.fromkeys(row[field] for row in spec["data"]["values"]))
    menu = {"input": "select", "options": options, "name": f"{label} "}
    choice = {"name": "picked", "value": options[0], "bind": menu}
    only = [{"filter": f"datum.{field} === picked"}]
    return spec | {"params": [choice], "transform": only, "title": {"text": {"expr": "picked"}}}


def score_forest(data: pd.DataFrame, metric: Metric, **options: Any) -> Spec:
    return forest(data, metric.name, f"Test {metric.label}, with its 95% interval", **options)


def heatmap(
    cells: pd.DataFrame,
    x: Spec,
    y: Spec,
    value: str,
    format: str,
    size: tuple[int, int],
    **shade: Any,
) -> Spec:
    """Each cell shows its `value`. `size` is a cell's, and `shade` describes its colour."""
    field = {"field": value, "type": "quantitative"}
    boxes = layer("rect", x=x, y=y, color=field | shade)
    labels = layer("text", {"color": "black"}, x=x, y=y, text=field | {"format": format})
    return chart(cells, layer=[boxes, labels], width={"step": size[0]}, height={"step": size[1]})


def panels(data: pd.DataFrame, by: str, mark: Spec, width: int, height: int, **more: Any) -> Spec:
    """One for each value of `by`."""
    return chart(data, facet=name(by), spec=mark | {"width": width, "height": height}, **more)

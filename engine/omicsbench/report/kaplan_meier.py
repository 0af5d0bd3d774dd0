"""Kaplan-Meier curves as journals want them: steps, bands, censor marks and numbers at risk."""

from math import floor, log10

import numpy as np
import pandas as pd

from omicsbench.report import vega
from omicsbench.report.vega import layer, number
from omicsbench.results.tables import RISK_GROUPS

_MOST_TICKS = 8
_ROUND_STEPS = (1, 2, 2.5, 5, 10)  # times a power of ten
_TABLE_BELOW = 62  # pixels from the plot to the first row of numbers at risk
_ROW_HEIGHT = 15


def kaplan_meier_chart(curves: pd.DataFrame, time: str) -> vega.Spec:
    """`curves` has the rows of risk_groups.csv, with an `arm`. `time` names the axis."""
    ticks = _ticks(curves["time"].max())
    steps = curves[["arm", "risk_group", "time", "survival", "survival_low", "survival_high"]]
    steps = steps.assign(is_censored=curves["censored"] > 0)
    rows = pd.concat([steps, _numbers_at_risk(curves, ticks)])
    rows["risk_group"] += " risk"

    groups = vega.Series("risk_group", [f"{group} risk" for group in RISK_GROUPS]).encoding(rows)
    groups["legend"]["symbolOpacity"] = 1  # and not the bands'
    x = number("time", time, zero=True, nice=False) | {"axis": {"values": ticks.tolist()}}
    y = number("survival", "Free of the event", domain=[0, 1])
    band = {"y": y | {"field": "survival_low"}, "y2": {"field": "survival_high"}}
    stepped = {"interpolate": "step-after"}
    cross = {"text": "+", "fontSize": 13, "tooltip": None}
    in_table = {"y": {"expr": f"height + {_TABLE_BELOW} + {_ROW_HEIGHT} * datum.place"}}
    names = in_table | {"x": -16, "align": "right"}
    heading = {"x": -16, "y": {"expr": f"height + {_TABLE_BELOW - _ROW_HEIGHT}"}, "align": "right"}
    marks = {
        "isValid(datum.survival_low)": layer(
            "area", stepped | {"opacity": 0.13, "tooltip": None}, x=x, color=groups, **band
        ),
        "isValid(datum.survival)": layer(
            "line", stepped, x=x, y=y, color=groups, strokeDash=groups
        ),
        "datum.is_censored": layer("text", cross, x=x, y=y, color=groups),
        "isValid(datum.place)": layer(
            "text", in_table, x=x, text={"field": "at_risk"}, color=groups
        ),
        "isValid(datum.place) && datum.time == 0": layer(
            "text", names, text={"field": "risk_group"}, color=groups
        ),
        "datum.is_first": layer("text", heading | {"text": "At risk", "color": "black"}),
    }
    layers = [mark | {"transform": [{"filter": only}]} for only, mark in marks.items()]
    return vega.chart(rows, layer=layers, width=420, height=240)


def _ticks(last_time: float) -> np.ndarray:
    power = 10.0 ** floor(log10(last_time / _MOST_TICKS)) if last_time else 1
    step = next(step * power for step in _ROUND_STEPS if last_time <= _MOST_TICKS * step * power)
    return step * np.arange(last_time // step + 1)


def _numbers_at_risk(curves: pd.DataFrame, ticks: np.ndarray) -> pd.DataFrame:
    rows = []
    for arm, of_arm in curves.groupby("arm", sort=False):
        for place, (group, curve) in enumerate(of_arm.groupby("risk_group", sort=False)):
            at_risk = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], ticks)]
            for time, count in zip(ticks, at_risk, strict=True):
                row = {"arm": arm, "risk_group": group, "time": time, "at_risk": count}
                rows.append(row | {"place": place, "is_first": place == time == 0})
    return pd.DataFrame(rows)

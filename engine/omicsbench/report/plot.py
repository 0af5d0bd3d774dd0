"""The forest plot of a cohort's arms, as static SVG."""

from typing import Any

import altair as alt
import pandas as pd
import vl_convert

from omicsbench.report.sentences import arm_name
from omicsbench.results.vocabulary import NO_GRAPH, REAL

# Okabe and Ito's colours, and a shape each for readers who see none of them.
_KINDS = {
    "real graph": ("#0072B2", "circle"),
    "control": ("#8a8a8a", "diamond"),
    "graph-free": ("#D55E00", "square"),
}


def forest_plot(leaderboard: list[dict[str, Any]], *, chance: float) -> str:
    """Each graph stands above its controls, and the graph-free models last."""
    scored = [row for row in leaderboard if pd.notna(row["f1_macro_low"])]
    if not scored:
        return ""
    scored.sort(
        key=lambda row: (
            row["graph"] == NO_GRAPH,
            *(row["model"], row["graph"], row["control"] != REAL, row["control"]),
        )
    )
    points = [
        {
            "order": order,
            "arm": arm_name(row),
            "kind": _kind(row),
            **{key: float(row[f"f1_macro{key}"]) for key in ("_low", "_high")},
            "score": float(row["f1_macro"]),
        }
        for order, row in enumerate(scored)
    ]
    kinds = [kind for kind in _KINDS if any(point["kind"] == kind for point in points)]
    colours, shapes = zip(*(_KINDS[kind] for kind in kinds), strict=True)
    least = min(chance, *(row["f1_macro_low"] for row in scored))
    scale = alt.Scale(domain=[max(least - 0.03, 0), 1], nice=False)
    title = "Test macro-F1 with 95% interval; the dashed line is chance"

    arms = alt.Chart(alt.InlineData(points)).encode(
        y=alt.Y("arm:N", title=None, sort=alt.EncodingSortField("order", op="min")),
        color=alt.Color("kind:N", title=None, scale=alt.Scale(domain=kinds, range=colours)),
    )
    chart = alt.layer(
        alt.Chart(alt.InlineData([{"score": chance}]))
        .mark_rule(strokeDash=[4, 4], color="#555")
        .encode(x=alt.X("score:Q", title=title, scale=scale, axis=alt.Axis(tickCount=8))),
        arms.mark_rule(strokeWidth=2).encode(x="_low:Q", x2="_high:Q"),
        arms.mark_point(filled=True, size=90, opacity=1).encode(
            x="score:Q",
            shape=alt.Shape("kind:N", title=None, scale=alt.Scale(domain=kinds, range=shapes)),
        ),
    )
    styled = (
        chart.properties(width=480, height=alt.Step(26), background="transparent")
        .configure_axis(labelFontSize=13, titleFontSize=13, titleFontWeight="normal")
        .configure_axisY(labelLimit=360, ticks=False, domain=False, labelPadding=10)
        .configure_legend(labelFontSize=13, orient="top")
        .configure_view(stroke=None)
    )
    return vl_convert.vegalite_to_svg(styled.to_dict(), allowed_base_urls=[])


def _kind(row: dict[str, Any]) -> str:
    if row["graph"] == NO_GRAPH:
        return "graph-free"
    return "real graph" if row["control"] == REAL else "control"

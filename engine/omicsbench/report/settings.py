"""The report's sections on what each choice in the study did to the score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsbench.report import vega
from omicsbench.report.answers import SCORE, SCORE_COLUMNS
from omicsbench.report.blocks import CohortView, Figure, Section, Table
from omicsbench.report.sentences import arm_names
from omicsbench.report.vega import layer, name, number
from omicsbench.stats.estimate import ALPHA

_TOP_RANKS, _MOST_POINTS = 100, 1000


def setting_sections(cohort: CohortView) -> Iterator[Section]:
    makers = {
        "breakdown": _breakdown,
        "effects": _effects,
        "trends": _trends,
        "ensembles": _ensembles,
        "ranks": _ranks,
        "drops": _drops,
    }
    for table, make in makers.items():
        if not (data := cohort[table]).empty and (section := make(data)):
            yield section


def _breakdown(data: pd.DataFrame) -> Section:
    data = data.assign(row=data["model"])
    views = dict(list(data.groupby("view")))
    best = views["model"].sort_values("f1_macro", ascending=False)
    figures = [
        Figure(
            "best-configurations",
            "Each model, with its graph chosen on validation patients too.",
            vega.forest(best, "f1_macro", SCORE),
        )
    ]
    cells = views["selection"].assign(selection=lambda rows: rows["level"] + ", " + rows["size"])
    if cells["selection"].nunique() > 1:
        place = {"x": name("selection", axis={"labelAngle": -40}), "y": name("model")}
        shade = {
            "field": "f1_macro",
            "type": "quantitative",
            "title": None,
            "scale": {"range": ["#f4f9fd", "#56B4E9"]},
        }
        label = {"field": "f1_macro", "type": "quantitative", "format": ".2f"}
        layers = [
            layer("rect", **place, color=shade),
            layer("text", {"color": "black"}, **place, text=label),
        ]
        spec = vega.chart(
            cells[["selection", "model", "f1_macro"]],
            layer=layers,
            width={"step": 40},
            height={"step": 24},
        )
        figures.append(
            Figure(
                "selection",
                "Test macro-F1 by selector, and by genes or training patients per gene.",
                spec,
            )
        )
    for view in ("readout", "graph"):
        if view in views and views[view]["level"].nunique() > 1:
            spec = vega.forest(views[view], "f1_macro", SCORE, by="level", dodge=True)
            figures.append(Figure(f"by-{view}", f"Each model by {view}.", spec))
    columns = {
        "view": "By",
        "model": "Model",
        "level": "Level",
        "size": "Size",
        **SCORE_COLUMNS,
        "seed_sd": "SD of seeds",
    }
    return Section(
        "Each model's best configuration",
        "In every split, the configuration with the best validation score is tested.",
        figures,
        [Table("breakdown", data, columns, ("view", "model"), folded=True)],
    )


def _effects(data: pd.DataFrame) -> Section:
    rows = data.assign(row=data["factor"] + ": " + data["level"])
    title = "Macro-F1 above the factor's average, with its 95% interval"
    spec = vega.forest(rows, "effect", title, by="factor", guides=[vega.guide(x=0)])
    clear = rows["row"][rows["p_holm"] < ALPHA].tolist()
    found = (
        f"these differ from their factor's average: {'; '.join(clear)}"
        if clear
        else "no level was shown to differ from its factor's average"
    )
    text = "One regression of the test score on all factors at once."
    # Where no test can be made, an interval is absent, or spans all from -1 to 1.
    if (data["effect_high"] - data["effect_low"] < 2).any():
        text += f" After Holm's correction, {found}."
    columns = {
        "factor": "Factor",
        "level": "Level",
        "effect": "Effect",
        "effect_low": "95% from",
        "effect_high": "to",
        "p_holm": "p, Holm",
    }
    return Section(
        "What each choice contributes",
        text,
        [Figure("effects", "Each level, with the other factors held.", spec)],
        [Table("effects", data, columns, folded=True)],
    )


def _trends(data: pd.DataFrame) -> Section:
    ends = pd.concat(data.assign(x=data[end]) for end in ("from", "to"))
    lines = ends.assign(
        y=ends["intercept"] + ends["slope"] * ends["x"],
        test=np.where(ends["p_holm"] < ALPHA, "significant", "not significant"),
    )
    dashes = name(
        "test", scale={"domain": ["significant", "not significant"], "range": [[1, 0], [4, 4]]}
    )
    mark = layer(
        "line",
        x=number("x", "Training patients per gene"),
        y=number("y", "Test macro-F1"),
        color=name("graph"),
        strokeDash=dashes,
    )
    spec = vega.chart(
        lines[["model", "graph", "x", "y", "test"]],
        facet=name("model"),
        columns=4,
        spec=mark | {"width": 150, "height": 110},
    )
    columns = {
        "model": "Model",
        "graph": "Graph",
        "slope": "Slope",
        "slope_low": "95% from",
        "slope_high": "to",
        "p": "p",
        "p_holm": "p, Holm",
    }
    return Section(
        "Patients per gene",
        "Does a model do better with fewer genes for each patient?",
        [
            Figure(
                "patients-per-gene",
                "Fitted lines, solid where the slope is significant after Holm's correction.",
                spec,
            )
        ],
        [Table("trends", data, columns, folded=True)],
    )


def _ensembles(data: pd.DataFrame) -> Section | None:
    if data["top"].max() == 1:
        return None
    rows = data.assign(row=data["model"], members="top " + data["top"].astype(str))
    columns = {"model": "Model", "top": "Top", **SCORE_COLUMNS, "seed_sd": "SD of seeds"}
    return Section(
        "Ensembles",
        "The probabilities of the configurations with the best validation scores are averaged, "
        "within each split and seed.",
        [
            Figure(
                "ensembles",
                "By the number of configurations.",
                vega.forest(rows, "f1_macro", SCORE, by="members", dodge=True),
            )
        ],
        [Table("ensembles", data, columns, folded=True)],
    )


def _ranks(data: pd.DataFrame) -> Section | None:
    if len(data) < 3:
        return None

    def figure(title: str, caption: str, rows: pd.DataFrame) -> Figure:
        parts = {"validation_f1_macro": "validation", "f1_macro": "test"}
        long = rows.rename(columns=parts).melt("rank", [*parts.values()], "part", "score")
        mark = layer(
            "point",
            {"filled": True, "size": 24, "opacity": 0.7},
            x=number("rank", "Rank by validation score", nice=False, padding=8),
            y=number("score", "Macro-F1"),
            color=name("part"),
            shape=name("part"),
        )
        return Figure(title, caption, vega.chart(long, **mark, width=520, height=220))

    step = -(-len(data) // _MOST_POINTS)
    figures = [
        figure(
            "ranks",
            "All configurations." if step == 1 else f"One configuration in {step}.",
            data[::step],
        )
    ]
    if len(data) > _TOP_RANKS:
        figures.append(figure("top-ranks", f"The top {_TOP_RANKS}.", data[:_TOP_RANKS]))
    text = (
        "Configurations are ranked within each split, and each rank's scores averaged over "
        "splits. Where the test scores are flat, validation does not tell the better ones."
    )
    return Section("Validation rank against test score", text, figures)


def _drops(data: pd.DataFrame) -> Section:
    title = "Validation minus test macro-F1, with its 95% interval"
    spec = vega.forest(data.assign(row=arm_names(data)), "drop", title, guides=[vega.guide(x=0)])
    columns = {
        "model": "Model",
        "graph": "Graph",
        "validation_f1_macro": "Validation",
        "f1_macro": "Test",
        "drop": "Drop",
        "drop_low": "95% from",
        "drop_high": "to",
    }
    return Section(
        "The drop from validation to test",
        "A validation score is the best of many epochs and settings, and so too high. That is "
        "why it cannot compare models.",
        [Figure("drops", "Of each split's chosen configuration.", spec)],
        [Table("drops", data, columns, folded=True)],
    )

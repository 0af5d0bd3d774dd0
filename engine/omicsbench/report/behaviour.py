"""The report's section on how a model's predictions behave, for each task."""

from collections.abc import Iterator

import pandas as pd

from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import STUDY_CALLS, amount
from omicsbench.report.validation import VALIDATION_TABLES, ValidationView
from omicsbench.report.vega import layer, name, number

_TITLE = "How good are the predictions?"
_SQUARE = {"width": 230, "height": 230}
_MOST_CLASSES_NAMED = 3  # of more, a sentence names only the worst and the best called


def behaviour_section(cohort: CohortView) -> Section | None:
    makers = {"confusion": _classes, "agreement": _regression}
    for table, make in makers.items():
        if len(cohort[table]):
            return make(cohort)
    return None


def validation_sections(cohort: CohortView) -> Iterator[Section]:
    tables = {name: cohort.by_arm(name) for name in VALIDATION_TABLES if len(cohort[name])}
    return ValidationView(
        tables,
        cohort.facts.task,
        cohort.keys.get("time") or "time",
        calibration_source="Each patient's score is the mean of models that had not seen them. "
        "Risks are calibrated on the other splits' patients, as predict would; only a new cohort "
        "can show whether that carries over.",
        cut_point_source="A split's patients are grouped by the thirds of the other splits' "
        "patients, so the groups differ a little in size.",
    ).sections()


def _classes(cohort: CohortView) -> Section:
    cells = cohort.by_arm("confusion")
    board = cohort["leaderboard"].query("control == 'real'")
    right = _of_first_arm(cells).query("label == predicted").sort_values("share")
    shares = [f"{row.share:.0%} of {row.label}" for row in right.itertuples()]
    if len(shares) <= _MOST_CLASSES_NAMED:
        calls = " and ".join(shares)
    else:
        calls = f"from {shares[0]} to {shares[-1]}"
    return Section(
        _TITLE,
        f"{cells['arm'].iloc[0]} calls {calls} rightly.",
        _roc(cohort) if len(cohort["roc"]) else None,
        _confusion(cells),
        HtmlTable(
            "calibration", board, "model graph brier calibration_error log_loss", folded=True
        ),
        how=f"Over all test patients, splits and seeds. {STUDY_CALLS} Likewise, only the "
        "probabilities of predict reflect how common each class is.",
    )


def _roc(cohort: CohortView) -> Figure:
    curves = cohort.by_arm("roc")
    x = number("false_positive_rate", "1 - specificity", domain=[0, 1])
    y = number("sensitivity", "Sensitivity", domain=[0, 1])
    order = {"field": "sensitivity"}
    positive = cohort.facts.positive_class()
    if positive:  # the other curve is its mirror image
        curves = curves[curves["label"] == positive]
        line = layer("line", x=x, y=y, order=order)
        caption = f"ROC curve, for finding {positive}."
    else:
        line = layer("line", x=x, y=y, order=order, color=name("label"))
        caption = "ROC curves, of each class against the rest."
    spec = vega.chart(curves, layer=[vega.guide(x=0, y=0, x2=1, y2=1), line], **_SQUARE)
    return by_model("roc", caption, spec)


def _confusion(cells: pd.DataFrame) -> Figure:
    x = name("predicted", title="Predicted", axis={"labelAngle": -30})
    y = name("label", title="True class")
    scale = {"domain": [0, 1], "range": ["#ffffff", "#56B4E9"]}
    spec = vega.heatmap(cells, x, y, "share", ".0%", (56, 44), legend=None, scale=scale)
    return by_model(
        "confusion", "The study's calls. A row adds up to all patients of a class.", spec
    )


def _regression(cohort: CohortView) -> Section:
    cells = cohort.by_arm("agreement")
    label = cohort.keys["label"]
    arm = cells["arm"].iloc[0]
    scores = cohort.by_arm("leaderboard").set_index("arm").loc[arm]
    low = cells["observed"].min()
    high = cells["observed"].max()
    x = number("observed", f"Observed {label}", domain=[low, high], padding=10)
    y = number("prediction", "Predicted", domain=[low, high], padding=10)
    size = {"field": "share", "type": "quantitative", "legend": None, "scale": {"range": [8, 160]}}
    marks = [vega.guide(x=low, y=low, x2=high, y2=high), vega.points(x=x, y=y, size=size)]
    spec = vega.chart(cells, layer=marks, width=280, height=280)
    return Section(
        _TITLE,
        f"{arm} misses {label} by {amount(scores['mae'])} on average, and its "
        f"predictions have a rank correlation of {scores['spearman']:.2f} with it.",
        by_model("agreement", "Predicted against observed. A larger dot is more patients.", spec),
        how="Test predictions are counted on a grid, so no dot is one patient's value.",
    )


def by_model(title: str, caption: str, spec: vega.Spec) -> Figure:
    return Figure(title, caption, vega.with_choice(spec, "arm", "Model"))


def _of_first_arm(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["arm"] == rows["arm"].iloc[0]]

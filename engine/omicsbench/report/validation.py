"""The sections on calibration, decisions, risk groups and adjusted ratios.

A study's report and a new cohort's page both have them. Their tables have a column `arm`, and the
first arm is the one that the sentences are about.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Task
from omicsbench.report import vega
from omicsbench.report.blocks import HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.kaplan_meier import kaplan_meier_chart
from omicsbench.report.sentences import amount, interval, levels, listed
from omicsbench.report.vega import layer, number
from omicsbench.results.tables import SCORE

VALIDATION_TABLES = (
    "accuracy",
    "calibration_curve",
    "decision_curve",
    "risk_thirds",
    "risk_groups",
    "adjusted",
)
_MOST_ROWS_DRAWN = 20_000  # the curves of further models are only in their tables
_LOWEST_BENEFIT = -0.1  # of the highest, below which a curve is cut off
_MODEL = "this model"
_STRATEGIES = (_MODEL, "the clinical model", "treating all")


@dataclass(frozen=True, eq=False)
class ValidationView:
    tables: Mapping[str, pd.DataFrame]  # by name; those that cannot be had are absent
    task: Task
    time: str  # the name of the survival times
    calibration_source: str  # a sentence on where the calibration comes from
    cut_point_source: str  # and one on the cut-points

    def sections(self) -> Iterator[Section]:
        if "accuracy" in self.tables:
            yield self._calibration()
        if "decision_curve" in self.tables:
            yield self._decisions()
        if "risk_thirds" in self.tables or "risk_groups" in self.tables:
            yield self._risk_groups()
        if "adjusted" in self.tables:
            yield _adjusted(self.tables["adjusted"])

    @property
    def _is_probability(self) -> bool:
        return bool(self.task.classes) or self.task.has_time

    def _endpoint(self, row: pd.Series) -> str:
        return f"{row['endpoint']} ({self.time})" if self.task.has_time else row["endpoint"]

    def _amount(self, value: float) -> str:
        return f"{value:.0%}" if self._is_probability else amount(value)

    def _calibration(self) -> Section:
        accuracy = self.tables["accuracy"]
        first = accuracy.iloc[0]
        error = "Brier score" if self._is_probability else "mean squared error"
        expected, observed = map(self._amount, first[["expected", "observed"]])
        text = (
            f"For {self._endpoint(first)}, {first['arm']} expects {expected}, and {observed} is "
            f"observed. Its {error} is {amount(first['brier'])}, against "
            f"{amount(first['null_brier'])} without a model."
        )
        if pd.notna(first["slope"]):
            ends = interval(first["slope_low"], first["slope_high"], ".2f")
            text += f" The calibration slope is {first['slope']:.2f} ({ends})."
        ratio = with_interval("observed_over_expected")
        shown = f"arm endpoint {with_interval('slope')} {ratio} brier null_brier"
        headings = {"arm": "Model", "observed_over_expected": "O/E", "null_brier": "Of no model"}
        headings["brier"] = error[0].upper() + error[1:]
        return Section(
            "Calibration",
            text,
            self._calibration_plot(),
            HtmlTable("accuracy", accuracy, shown, ("arm",), _is_long(accuracy), headings),
            how=f"{self.calibration_source} A slope under 1 means that the predictions are too "
            "bold, and observed over expected (O/E) under 1 that they are too high. Without a "
            "model, everyone gets the observed average.",
        )

    def _calibration_plot(self) -> Figure | None:
        bins = _with_views(self.tables["calibration_curve"]).dropna(subset="observed")
        if bins.empty:
            return None
        shown = bins[["expected", "observed_low", "observed_high"]]
        low, high = (0, 1) if self._is_probability else (shown.min(None), shown.max(None))
        x = number("expected", "Predicted", domain=[low, high])
        y = number("observed", "Observed", domain=[low, high])
        bars = layer("rule", x=x, y=y | {"field": "observed_low"}, y2={"field": "observed_high"})
        marks = [vega.guide(x=low, y=low, x2=high, y2=high), bars, vega.points(x=x, y=y)]
        spec = vega.chart(bins, layer=marks, width=250, height=250)
        caption = "Patients in equal bins of their prediction, with 95% intervals."
        return Figure("calibration", caption, vega.with_choice(spec, "view", "Model"))

    def _decisions(self) -> Section:
        curves = _with_views(self.tables["decision_curve"])
        of_clinical = curves[curves["arm"] == CLINICAL].set_index(["endpoint", "threshold"])
        curves = curves.join(
            of_clinical["net_benefit"].rename(CLINICAL), on=of_clinical.index.names
        )
        curves.loc[curves["arm"] == CLINICAL, CLINICAL] = np.nan
        first = curves[curves["view"] == curves["view"].iloc[0]]
        rivals = ["treating all", "treating none"]
        if first[CLINICAL].notna().any():
            rivals.append("the clinical model")
        is_best = (
            first["net_benefit"] > first[["treating_all", CLINICAL]].max(axis=1).clip(0) + 1e-9
        )
        text = f"{first['view'].iloc[0]} does better than {listed(rivals)} "
        if is_best.any():
            thresholds = first["threshold"][is_best]
            text += (
                f"at {is_best.sum()} of {len(first)} thresholds, between {thresholds.min():.0%} "
                f"and {thresholds.max():.0%}."
            )
        else:
            text += "at no threshold."
        return Section(
            "Decision curve",
            text,
            _decision_plot(curves),
            how="Those whose predicted risk reaches a threshold are treated. The net benefit is "
            "the share who are treated rightly, less the share who are treated in vain times the "
            "threshold's odds. The curves have no intervals, so a small gap may be noise.",
        )

    def _risk_groups(self) -> Section:
        thirds = self.tables.get("risk_thirds")
        figure = None
        if "risk_groups" in self.tables:
            spec = kaplan_meier_chart(_drawn(self.tables["risk_groups"], "arm"), self.time)
            caption = "Kaplan-Meier curves with 95% bands. A cross marks a censored patient."
            figure = Figure("risk-groups", caption, vega.with_choice(spec, "arm", "Model"))
        if thirds is None:  # in a folder of an earlier release
            return Section("Risk groups", "omicsbench report draws these with exact steps.", figure)
        views = _with_views(thirds)
        first = views[views["view"] == views["view"].iloc[0]].dropna(subset="observed")
        shares = [
            f"{self._amount(row.observed)} in the {row.risk_group}" for row in first.itertuples()
        ]
        text = f"{thirds['arm'].iloc[0]} gives too few distinct risks to form groups."
        if len(shares) > 1:
            text = f"By {thirds['arm'].iloc[0]}, {self._endpoint(thirds.iloc[0])} is "
            text += f"{'seen in' if self._is_probability else 'on average'} {listed(shares)} group."
        shown = f"arm endpoint risk_group patients expected {with_interval('observed')}"
        table = HtmlTable(
            "risk-thirds", thirds, shown, ("arm",), _is_long(thirds), {"arm": "Model"}
        )
        return Section("Risk groups", text, figure, table, how=self.cut_point_source)


def _adjusted(rows: pd.DataFrame) -> Section:
    first = rows.iloc[0]
    measure = first["measure"]
    subject = f"Adjusted for the clinical variables, the omics score of {first['arm']}"
    if pd.notna(first["label"]):
        measure += f" for {first['label']}"
    how = (
        f"One regression on the {first['patients']:,} patients who have every clinical value. A "
        "blank effect cannot be estimated, as for a level without events."
    )
    if first["measure"] == "hazard ratio":
        how += " Ties are Efron's."
    if pd.isna(first["effect"]):
        text = f"{subject} has no finite {measure}."
    else:
        ends = f"{amount(first['effect_low'])} to {amount(first['effect_high'])}"
        if pd.notna(first["widened_low"]):
            widened = f"{amount(first['widened_low'])} to {amount(first['widened_high'])}"
            ends += f"; allowing for the cross-validation, {widened}"
            how += (
                " The table's intervals are the regression's own. That of the score is too narrow, "
                "since each patient also trained the others' models; doubling its variance allows "
                "for that."
            )
        text = (
            f"{subject} has the {measure} {amount(first['effect'])} per SD (95% interval {ends})."
        )

    named = rows.assign(level=levels(rows))
    named["variable"] = named["variable"].replace(SCORE, "omics score")
    label = "label " if rows["label"].nunique() > 1 else ""
    shown = f"variable level patients {with_interval('effect')} p"
    headings = {"effect": first["measure"].capitalize()}
    tables = [
        HtmlTable("adjusted", named[named["arm"] == first["arm"]], shown, (), False, headings)
    ]
    if rows["arm"].nunique() > 1:
        scores = named[rows["variable"] == SCORE]
        shown = f"arm {label}{with_interval('effect')} widened_low widened_high p"
        headings = headings | {"arm": "Model", "widened_low": "Widened, from"}
        tables.append(HtmlTable("adjusted-scores", scores, shown, (), True, headings))
    return Section(f"Adjusted {first['measure']}s", text, *tables, how=how)


def _decision_plot(curves: pd.DataFrame) -> Figure:
    columns = dict(zip(("net_benefit", CLINICAL, "treating_all"), _STRATEGIES, strict=True))
    wide = _drawn(curves, "view").rename(columns=columns)
    lines = wide.melt(["view", "threshold"], _STRATEGIES, "strategy", "net_benefit").dropna()
    highest = max(lines["net_benefit"].max(), 0.01)
    strategies = vega.Series("strategy", _STRATEGIES).encoding(lines)
    x = number("threshold", "Threshold of risk", domain=[0, 1])
    y = number("net_benefit", "Net benefit", domain=[_LOWEST_BENEFIT * highest, highest])
    line = layer("line", {"clip": True}, x=x, y=y, color=strategies, strokeDash=strategies)
    spec = vega.chart(lines, layer=[vega.guide(y=0), line], width=420, height=220)
    caption = "The higher curve is the better strategy. Treating none gives 0."
    return Figure("decision-curve", caption, vega.with_choice(spec, "view", "Model"))


def _is_long(rows: pd.DataFrame) -> bool:
    """Whether it has more than a model and its rival, and so is folded away."""
    return rows["arm"].nunique() > 2


def _with_views(rows: pd.DataFrame) -> pd.DataFrame:
    """A figure shows one `view` at a time: a model and, if it has several, an endpoint."""
    if rows["endpoint"].nunique() == 1:
        return rows.assign(view=rows["arm"])
    return rows.assign(view=rows["arm"] + ", for " + rows["endpoint"])


def _drawn(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """The first values of `by`, as long as they fit on a page."""
    sizes = rows.groupby(by, sort=False).size()
    fitting = sizes.index[sizes.cumsum() <= max(_MOST_ROWS_DRAWN, sizes.iloc[0])]
    return rows[rows[by].isin(fitting)]

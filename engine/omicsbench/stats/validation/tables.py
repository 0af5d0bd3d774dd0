"""Calibration, the decision curve and the risk groups of one model's predictions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from omicsbench.core.estimate import Interval
from omicsbench.core.hazards import survival_curve
from omicsbench.results.tables import RISK_GROUPS, Row
from omicsbench.stats.validation.endpoints import Endpoint, EventBy
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.stats.validation.regression import coefficients

_PATIENTS_PER_BIN = 40
_FEWEST_BINS = 3
_MOST_BINS = 10
_FEWEST_IN_A_MEAN = 3  # with fewer, it would be close to a patient's own value
_THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True, eq=False)
class Forecast:
    """Calibrated predictions for patients whose outcomes had no part in them."""

    patients: PatientRows
    predictions: np.ndarray
    # [patients, columns]: a position in RISK_GROUPS, by each column of the predictions.
    risk_groups: np.ndarray


def cut_points(predictions: np.ndarray) -> np.ndarray:
    """[2, columns], between the thirds."""
    return np.quantile(predictions, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS), axis=0)


def risk_groups(predictions: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return (predictions > cuts[:, None]).sum(axis=0)


def validation_tables(
    forecast: Forecast, endpoints: Sequence[Endpoint]
) -> defaultdict[str, list[Row]]:
    """By their names."""
    makers = {
        "accuracy": _accuracy,
        "calibration_curve": _calibration_curve,
        "decision_curve": _decision_curve,
        "risk_thirds": _risk_thirds,
    }
    tables: defaultdict[str, list[Row]] = defaultdict(list)
    for endpoint in endpoints:
        for name, make in makers.items():
            tables[name] += [{"endpoint": endpoint.name} | row for row in make(forecast, endpoint)]
    if isinstance(endpoints[0], EventBy):
        tables["risk_groups"] += _kaplan_meier(forecast)
    return tables


def _accuracy(forecast: Forecast, endpoint: Endpoint) -> Iterator[Row]:
    labels = forecast.patients.labels
    predicted = endpoint.predicted(forecast.predictions)
    observed = _observed(forecast, endpoint, np.ones(len(labels), bool))
    linear = endpoint.linear_predictor(forecast.predictions)[:, None]
    (slope,) = coefficients(endpoint, labels, forecast.patients.groups, linear)
    row: Row = {"patients": len(labels), "observed": observed.value, "expected": predicted.mean()}
    row |= slope.interval.columns("slope")
    if predicted.mean() > 0 and (endpoint.is_probability or labels.min() >= 0):
        row |= Interval(*np.divide(observed, predicted.mean())).columns("observed_over_expected")
    row["brier"] = endpoint.squared_error(labels, predicted)
    row["null_brier"] = endpoint.squared_error(labels, np.full(len(labels), observed.value))
    yield row


def _calibration_curve(forecast: Forecast, endpoint: Endpoint) -> Iterator[Row]:
    """In bins of equal size."""
    predicted = endpoint.predicted(forecast.predictions)
    count = np.clip(len(predicted) // _PATIENTS_PER_BIN, _FEWEST_BINS, _MOST_BINS)
    bins = (rankdata(predicted) - 0.5) * count // len(predicted)
    for number in np.unique(bins):
        yield _agreement(forecast, endpoint, bins == number)


def _risk_thirds(forecast: Forecast, endpoint: Endpoint) -> Iterator[Row]:
    for number, name in enumerate(RISK_GROUPS):
        is_member = forecast.risk_groups[:, endpoint.column] == number
        yield {"risk_group": name} | _agreement(forecast, endpoint, is_member)


def _agreement(forecast: Forecast, endpoint: Endpoint, is_member: np.ndarray) -> Row:
    row: Row = {"patients": int(is_member.sum())}
    if row["patients"] < _FEWEST_IN_A_MEAN:
        return row
    row["expected"] = endpoint.predicted(forecast.predictions)[is_member].mean()
    return row | _observed(forecast, endpoint, is_member).columns("observed")


def _decision_curve(forecast: Forecast, endpoint: Endpoint) -> Iterator[Row]:
    """The net benefit of treating those at a threshold or above (Vickers and Elkin, 2006)."""
    if not endpoint.is_probability:
        return
    labels = forecast.patients.labels
    predicted = endpoint.predicted(forecast.predictions)

    def net_benefit(treated: float, with_outcome: float, threshold: float) -> float:
        return treated * (with_outcome - threshold) / (1 - threshold)

    of_all = endpoint.mean(labels)
    for threshold in _THRESHOLDS:
        is_treated = predicted >= threshold
        of_treated = endpoint.mean(labels[is_treated]) if is_treated.any() else threshold
        yield {
            "threshold": threshold,
            "net_benefit": net_benefit(is_treated.mean(), of_treated, threshold),
            "treating_all": net_benefit(1, of_all, threshold),
        }


def _kaplan_meier(forecast: Forecast) -> Iterator[Row]:
    """A row for the start, and one for each time at which a patient of the group leaves."""
    for number in np.unique(forecast.risk_groups[:, 0]):
        labels = forecast.patients.labels[forecast.risk_groups[:, 0] == number]
        group = {"risk_group": RISK_GROUPS[number]}
        start = {"time": 0.0, "at_risk": len(labels), "events": 0, "censored": 0}
        yield group | start | Interval(1.0, 1.0, 1.0).columns("survival")
        for time, at_risk, events, censored, *survival in zip(*survival_curve(labels), strict=True):
            counts = {"at_risk": at_risk, "events": int(events), "censored": int(censored)}
            ends = dict(zip(("survival", "survival_low", "survival_high"), survival, strict=True))
            yield group | {"time": time} | counts | ends


def _observed(forecast: Forecast, endpoint: Endpoint, is_member: np.ndarray) -> Interval:
    patients = forecast.patients
    return endpoint.observed(patients.labels[is_member], len(set(patients.groups[is_member])))

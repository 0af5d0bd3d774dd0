"""The mean learning curve of each arm's chosen trials."""

from collections.abc import Iterator

from omicsbench.results.derived import curve_rows
from omicsbench.results.records import Records
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms


def learning_rows(arms: Arms, records: Records) -> Iterator[Row]:
    """Up to the epoch that half the trials reach. One that has stopped keeps its last values."""
    for key in arms.real():
        chosen = arms.by_key[key].chosen
        if not chosen["epochs"].any():
            continue
        curves = curve_rows(records.read(chosen["trial_id"].unique(), ["trial_id", "curve"]))
        wide = curves.to_pandas().pivot(index="epoch", columns="trial_id").ffill()
        metrics = (*arms.task.usual_metrics, arms.task.tie_breaker)
        scores = ("training_loss", *(metric.column("validation") for metric in metrics))
        means = {score: wide[score].mean(axis=1) for score in scores}
        for epoch in range(1, int(chosen["epochs"].median()) + 1):
            values = {score: float(mean[epoch]) for score, mean in means.items()}
            yield {**key.named(), "epoch": epoch, **values}

"""The mean learning curve of each arm's chosen trials."""

from collections.abc import Iterator

from omicsbench.results.derived import curve_rows
from omicsbench.results.records import Records
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms


def learning_rows(arms: Arms, records: Records) -> Iterator[Row]:
    """Up to the epoch that half the trials reach. One that has stopped keeps its last values."""
    metrics = [*arms.task.usual_metrics, arms.task.tie_breaker]
    columns = ["training_loss", *(metric.column("validation") for metric in metrics)]
    for key in arms.real():
        chosen = arms.by_key[key].chosen
        if not chosen["epochs"].any():
            continue
        stored = records.read(chosen["trial_id"].unique(), ["trial_id", "curve"])
        curves = curve_rows(stored).to_pandas()
        by_epoch = curves.pivot(index="epoch", columns="trial_id").ffill()
        means = {column: by_epoch[column].mean(axis=1) for column in columns}
        last_epoch = int(chosen["epochs"].median())
        for epoch in range(1, last_epoch + 1):
            values = {column: float(mean[epoch]) for column, mean in means.items()}
            yield {**key.named(), "epoch": epoch, **values}

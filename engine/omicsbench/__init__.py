"""Does the gene graph help on an omics cohort, and which model should be used?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from omicsbase.errors import InputError

if TYPE_CHECKING:
    from omicsbench.apply.explanation import explain
    from omicsbench.apply.formulas import formula
    from omicsbench.apply.prediction import predict
    from omicsbench.models.linear.classifier import GraphLinearClassifier
    from omicsbench.report.figure import Figure
    from omicsbench.report.results import Results, load_results
    from omicsbench.runner.study_run import run

_HOMES = {
    "explain": "apply.explanation",
    "formula": "apply.formulas",
    "predict": "apply.prediction",
    "GraphLinearClassifier": "models.linear.classifier",
    "Figure": "report.figure",
    "Results": "report.results",
    "load_results": "report.results",
    "run": "runner.study_run",
}
__all__ = ["InputError", *_HOMES]


def __getattr__(name: str) -> Any:
    # Imported on first use: models must load without Ray or zarr, and results without torch.
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

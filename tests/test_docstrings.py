"""Every name that the manual shows has a docstring in full, whose example runs."""

import doctest
import inspect
import re

import pytest

import omicsbench
from omicsbench.apply.prediction import Prediction
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.results.explanations import Explanation
from omicsgraph import Graph, GraphStore, Modules
from support import TESTS, run_here

STORE_METHODS = "add_matrix add_graph add_control ls info neighbors submatrix subgraph thresholds"
MODULES_METHODS = "to_pandas hubs subgraph eigengenes traits enrich preservation"
# In an order in which each example finds the folders that it opens.
SHOWN = {
    "studies": [
        *(omicsbench.run, omicsbench.load_results, omicsbench.InputError),
        *(omicsbench.Results, omicsbench.Results.failed.fget, omicsbench.Results.complete.fget),
        *(omicsbench.Figure, omicsbench.Figure.restyle, omicsbench.Figure.save),
        *(omicsbench.predict, Prediction, omicsbench.explain, Explanation, omicsbench.formula),
        *(omicsbench.GraphLinearClassifier, omicsbench.GraphLinearClassifier.fit),
    ],
    "graphs": [
        *(GraphStore, *(getattr(GraphStore, name) for name in STORE_METHODS.split())),
        *(GraphStore.export, GraphStore.remove),
        *(Graph, Graph.to_scipy, Graph.to_pandas, Graph.to_networkx, Graph.to_pyg),
        *(SharedGraph, SharedGraph.once, SharedGraph.aggregation, SharedGraph.normalised.func),
    ],
    "modules": [
        *(GraphStore.add_modules, GraphStore.modules, Modules),
        *(getattr(Modules, name) for name in MODULES_METHODS.split()),
    ],
}
EVERY_NAME = [one for shown in SHOWN.values() for one in shown]


def test_the_list_has_all_that_is_exported_or_called_in_the_manual():
    pages = [page for page in (TESTS.parent / "docs").glob("*.md") if page.stem != "development"]
    text = "".join(page.read_text() for page in pages)
    called = re.findall(r"\b(?:omicsbench|store|graph|modules)\.(\w+)\(", text)
    assert {*called, *omicsbench.__all__} <= {one.__name__ for one in EVERY_NAME}


@pytest.mark.parametrize("shown", EVERY_NAME, ids=lambda one: one.__qualname__)
def test_parameters_and_returns_are_described(shown):
    text = inspect.getdoc(shown)
    assert "Examples\n---" in text
    if inspect.isclass(shown):
        assert "Parameters\n---" in text or "Attributes\n---" in text
        return
    signature = inspect.signature(shown)
    described = set(re.findall(r"\w+", " ".join(re.findall(r"^[\w*, ]+(?=\n    )", text, re.M))))
    assert set(signature.parameters) - {"self"} <= described
    assert ("Returns\n---" in text) == (signature.return_annotation is not None)


@pytest.mark.parametrize("subject", SHOWN)
def test_the_examples_run(subject, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    with run_here():
        for shown in SHOWN[subject]:
            names = dict(vars(inspect.getmodule(shown)))
            examples = parser.get_doctest(shown.__doc__, names, shown.__qualname__, None, 0)
            assert runner.run(examples).failed == 0

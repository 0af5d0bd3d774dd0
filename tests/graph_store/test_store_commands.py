import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from omicsbench.cli import app
from omicsgraph import GraphStore
from support import TESTS, make_tables, torch_and_ray_after, write_string_files

TABLE = make_tables()[0].rename(columns={"g0000": "ESR1", "g0001": "GATA3", "g0002": "=FOXA1"})


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.T.to_csv("expression.tsv", sep="\t")
    return lambda line: CliRunner().invoke(app, ["store", *shlex.split(line)])


def table(done):
    assert done.exit_code == 0, done.output
    return pd.read_csv(io.StringIO(done.stdout), sep="\t")


def test_build_and_query(command):
    built = command("graph expression.tsv --features rows --density 0.2 --store s --name g")
    assert built.stdout.startswith("graphs/g: 20 genes, 38 edges, density 0.2\n")
    assert table(command("ls --store s"))["type"].tolist() == ["matrix", "graph"]
    nearest = table(command("neighbors g ESR1 -k 2 --store s"))
    assert set(nearest["gene"]) == {"GATA3", "'=FOXA1"}
    (matrix,) = GraphStore("s").matrices()
    values = table(command(f"submatrix {matrix} ESR1 GATA3 --store s"))
    np.testing.assert_allclose(values.iloc[:, 1:], TABLE[["ESR1", "GATA3"]].corr(), atol=1e-6)
    assert table(command("subgraph g ESR1 GATA3 --store s")).to_numpy().tolist() == [
        ["ESR1", "GATA3", 1]
    ]
    assert len(table(command(f"thresholds {matrix} 0.3 0.5 --store s"))) == 2
    assert "diameter" in command("info g --store s").stdout
    assert len(json.loads(command("info g --json --store s").stdout)["soft_threshold"]) == 15
    assert (
        "keeps 0.0% of the original" in command("control g --kind empty --store s --name e").stdout
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("matrix expression.tsv --name m", "--features rows or --features columns"),
        ("matrix expression.tsv --features rows --measure dcorr --name m", "did you mean 'dcor'"),
        ("matrix expression.tsv --features rows --name ../m", "cannot be a name"),
        ("matrix gone.tsv --features rows --name m", "No such file"),
        ("graph expression.tsv --features rows --density 10 --name g", "density: expected less"),
        ("graph --name g", "needs measurements, or a matrix"),
        ("graph --kind edges --name g", "path: this key is required"),
        ("ls", "there is no store"),
        ("neighbors g ESR1", "there is no store"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(command, tmp_path, line, message):
    done = command(f"{line} --store s")
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["expression.tsv"]


def test_queries_load_neither_torch_nor_ray(command):
    command("graph expression.tsv --features rows --weighted --store s --name g")
    lines = ["ls", "info g", "neighbors g ESR1", "thresholds g", "export g -o g.graphml"]
    assert torch_and_ray_after(*lines).endswith("set()\n")


def test_the_examples_in_the_docs_run(command, tmp_path):
    (tmp_path / "string").mkdir()
    write_string_files(tmp_path / "string", {"P1": "ESR1", "P2": "GATA3"}, [("P1", "P2", 900)])
    (tmp_path / "ppi.tsv").write_text("ESR1\tGATA3\n")
    (tmp_path / "reactome.gmt").write_text("set\t\tESR1\tGATA3\n")
    page = "".join(
        (TESTS.parent / f"docs/{name}.md").read_text() for name in ("graph-store", "networks")
    )
    lines = re.findall(r"^omicsbench store (.*)", page, re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        # A download needs the network, so the examples must not ask for one.
        assert "--kind string" not in line or "--path" in line
        done = command(line)
        assert done.exit_code == 0, (line, done.output)
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, {})

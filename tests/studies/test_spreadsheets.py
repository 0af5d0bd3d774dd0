"""Text stays text in a spreadsheet, in whichever column it stands."""

import io

import pandas as pd

from omicsbench.results.spreadsheet import read_csv, to_csv
from omicsgraph.store.tables import export_table


def test_results_and_the_store_escape_alike_and_results_read_back(tmp_path):
    table = pd.DataFrame({"gene": ["=a", "'b"], "=any": ["-c", None], "score": [-1.5, 2]})
    export_table(table, tmp_path / "table.csv")
    expected = b"gene,'=any,score\n'=a,'-c,-1.5\n''b,,2.0\n"
    assert to_csv(table) == (tmp_path / "table.csv").read_bytes() == expected
    assert read_csv(io.BytesIO(expected)).fillna("").equals(table.fillna(""))

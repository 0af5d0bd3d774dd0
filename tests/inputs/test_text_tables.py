import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

from omicsbase import limits
from omicsbench.io.formats.files import read_text_table
from omicsgraph import InputError
from support import read_measurements


def read_columns(*arguments):
    return read_text_table(*arguments).to_dict("list")


CLEAN = "id,Gène,NA,1E5\n007,1.5,-2,300\nNA,0.25,,4e-3\n"
SAME_TABLE = {
    "clean": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "decomposed accent": CLEAN.replace("è", "e\N{COMBINING GRAVE ACCENT}").encode(),
    "typeset minus": CLEAN.replace("-2", "\N{MINUS SIGN}2").encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title": f"Expression, 2026\nexported,,,\n\n{CLEAN},,,\n\n".encode(),
    "comment": f"# made by a tool\n{CLEAN}".encode(),
    "excel hint": f"sep=,\n{CLEAN}".encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "empty last column": CLEAN.replace("\n", ",\n").encode(),
    "footnote": f"{CLEAN}* measured twice\n".encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "r write.table": '"Gène" "NA" "1E5"\n"007" 1.5 -2 300\n"NA" 0.25 NA 0.004\n'.encode(),
    "r write.csv": '"","Gène","NA","1E5"\n"007",1.5,-2,300\n"NA",0.25,NA,0.004\n'.encode(),
}


@pytest.mark.parametrize("form", [*SAME_TABLE, "gzip"])
def test_every_form_gives_the_same_table(tmp_path, form):
    path = tmp_path / ("odd [1]*.csv.gz" if form == "gzip" else "table.csv")
    path.write_bytes(SAME_TABLE.get(form) or gzip.compress(CLEAN.encode()))
    table = read_measurements(path, "columns")
    assert (table.rows, table.columns) == (["007", "NA"], ["Gène", "NA", "1E5"])
    np.testing.assert_array_equal(table.values, [[1.5, -2, 300], [0.25, np.nan, 0.004]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no table"),
        (b"id,a,b\n", "header but no rows"),
        (b"id,a,b\nx,1,2\ny,3,high\nz,1,2\n", "sample 'y', feature 'b': 'high' is not a"),
        (b"id,a,b\nx,1,2\ny,3,1_0\nz,1,2\n", "'1_0' is not a number"),
        (b"id,a,b\nx,1,2\ny,3,-Inf\n", "sample 'y', feature 'b': '-Inf' is infinite"),
        (b"id,a,b\nx,1,2\ny,3", "ends in the middle of line 3"),
        (b"id,a,b\nx,1,2\ny,3,4,5\n", "line 3: 4 cells"),
        (b"id,a,b\nx,1,2\nx,3,4\n", "repeats the sample 'x'"),
        (b"id,a,b\nx,1,2\n,3,4\n", "row 2 below the header has no sample id"),
        (b"id,a,\nx,1,2\n", "column 3 holds numbers but has no name"),
        (b"id\ta\tb\nx\t1,234\t2\n", "'1,234' may hold a decimal comma or a thousands"),
        (b"id\ta\tb\nx\t1,5\t2.5\ny\t1.5\t3\n", "'1,5' is not a number.*set decimal"),
        (b"MZ\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00\x81\x8d", "not a text file"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_measurements(tmp_path / "table.csv", "columns")


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(InputError, match="cannot read"):
        read_measurements(tmp_path / "table.csv.gz", "columns")


def test_text_rows_may_end_early_or_span_lines(tmp_path):
    (tmp_path / "s.csv").write_text('id,label,note\na,x,"one,\ntwo"\nb,y\nc,x,\n')
    assert read_columns(tmp_path / "s.csv") == {
        "id": ["a", "b", "c"],
        "label": ["x", "y", "x"],
        "note": ["one, two", "", ""],
    }


@pytest.mark.parametrize("last", ["", '"small'])
def test_an_open_quote_does_not_swallow_rows(tmp_path, last):
    (tmp_path / "s.csv").write_text(f'id,label,note\na,x,\nb,y,"big\nc,x,\nd,y,{last}\n')
    with pytest.raises(InputError, match=r"line 3.*quote"):
        read_columns(tmp_path / "s.csv")


def test_one_long_first_row_does_not_shift_the_header(tmp_path):
    (tmp_path / "s.csv").write_text("id,label,note\na,x,relapsed, twice\nb,y,none\nc,x,none\n")
    with pytest.raises(InputError, match="line 2: 4 cells"):
        read_columns(tmp_path / "s.csv")


@pytest.mark.parametrize(
    "text",
    [
        "id,label,note\na,x,age: 50; stage: II\nb,y,age: 61; stage: I\n",
        "Table S1, clinical data\nid,label,note\na,x,\nb,y,\n",
        "My patients\npatient id, label\na, x\nb, y\n",
        "# exported 2026-01-01, by hand\nid,label\na,x\nb,y\n",
        "#Patient\tLabel\n#STRING\tSTRING\n#1\t1\nPATIENT_ID\tlabel\na\tx\nb\ty\n",
        '"label"\n"a" "x"\n"b" "y"\n',
        "Ages, weights\nby site, 2026\nid;label;weight\na;x;1,5\nb;y;2,5\n",
    ],
)
def test_the_expected_column_finds_the_header(tmp_path, text):
    (tmp_path / "s.txt").write_text(text)
    columns = read_columns(tmp_path / "s.txt", "label")
    assert (next(iter(columns.values())), columns["label"]) == (["a", "b"], ["x", "y"])


def test_rows_may_lack_their_trailing_empty_cells(tmp_path):
    (tmp_path / "t.tsv").write_text("id\ta\tb\tc\nx\t1\ny\t2\t3\t4\nz\t5\t6\n")
    values = read_measurements(tmp_path / "t.tsv", "columns").values
    np.testing.assert_array_equal(values, [[1, np.nan, np.nan], [2, 3, 4], [5, 6, np.nan]])


@pytest.mark.parametrize(
    ("text", "keys", "values"),
    [
        ("id;a;b\nx;1,234;2\n", {"decimal": "comma"}, [1.234, 2]),
        ("id;a;b\nx;1,234;2\n", {"decimal": "point"}, [1234, 2]),
        ("id;a;b\nx;4.588;1.234.567,5\n", {"decimal": ","}, [4588, 1234567.5]),
        ("id;a;b\nx;4\N{NO-BREAK SPACE}588,5;2\n", {"decimal": ","}, [4588.5, 2]),
        ("id,a,b\nx,<LOD,2\n", {"missing": "<lod"}, [np.nan, 2]),
        ("id,a,b,c\nx,0.0,-Inf,2\n", {"missing": [0, "-Inf"]}, [np.nan, np.nan, 2]),
        ("panel,p,p\nid,a,b\nx,1,2\n", {"header_row": 2}, [1, 2]),
        ("id;n,a,b\nx;y,1,2\n", {"separator": "comma"}, [1, 2]),
    ],
)
def test_keys_settle_what_is_ambiguous(tmp_path, text, keys, values):
    (tmp_path / "t.csv").write_text(text)
    read = read_measurements(tmp_path / "t.csv", "columns", **keys)
    np.testing.assert_array_equal(read.values, [values])


def test_every_digit_is_read(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 30))).add_prefix("g")
    table.rename(index="s{}".format).to_csv(tmp_path / "t.csv")
    np.testing.assert_array_equal(read_measurements(tmp_path / "t.csv", "columns").values, table)


def test_a_file_that_cannot_fit_in_memory_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**8)
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"1," * 10**7, 1) * 40)
    (tmp_path / "cells.csv").write_text("a," * 4000 + "b\n" + "x,1\n" * 4000)
    for name in ("text.gz", "cells.csv"):
        with pytest.raises(InputError, match=r"GB of memory, and there are 0\.1 GB"):
            read_measurements(tmp_path / name, "columns")

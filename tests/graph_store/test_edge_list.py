import pytest

from omicsgraph import InputError
from omicsgraph.edge_list import read_edge_list

GENES = ["007", "A", "NA", "NKX2-1"]


def edges(tmp_path, text, **options):
    (tmp_path / "edges.txt").write_text(text)
    graph = read_edge_list(tmp_path / "edges.txt", GENES, **options)
    pairs = zip(graph.edge_index.T, graph.weight, strict=True)
    return {(GENES[a], GENES[b]): weight for (a, b), weight in pairs}


@pytest.mark.parametrize(
    "text",
    [
        "007\tA\nNKX2-1\tNA\n",
        "gene1,gene2\n007,A\nNKX2-1,NA",
        "# a comment, with a comma\n007 A\nNKX2-1  NA \n",
        "007;A\nA;007\nA;A\nA;unmeasured\n\nNKX2-1;NA\n",
        "007,A,\nNKX2-1,NA,\n",
    ],
)
def test_unweighted_lists(tmp_path, text):
    assert edges(tmp_path, text) == {("007", "A"): 1, ("NA", "NKX2-1"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "007\tA\t0.5\nNKX2-1\tNA\t2\n",
        "from,to,score\n007,A,0.25\nA,007,0.5\nA,NA,0\nNKX2-1,NA,2\n",
        "from;to;score\n007;A;0,5\nNKX2-1;NA;2\n",
    ],
)
def test_weighted_lists(tmp_path, text):
    assert edges(tmp_path, text) == {("007", "A"): 0.5, ("NA", "NKX2-1"): 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("007,A,1\nA,NA,-0.4\n", "line 2: the weight '-0.4'"),
        ("007,A,1\nA,NA,\n", "line 2: the weight ''"),
        ("007,A,binds\nA,NA,binds\n", "the weight 'binds'"),
        ("007,A,1,2\nA,NA,3,4\n", "more than three columns"),
    ],
)
def test_unusable_weights_name_the_way_out(tmp_path, text, message):
    with pytest.raises(InputError, match=f"{message}.*weighted: false"):
        edges(tmp_path, text)
    assert edges(tmp_path, text, weighted=False) == {("007", "A"): 1, ("A", "NA"): 1}


def test_a_network_of_other_ids_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"names only 0 of the 4 genes.*YAL001C.*species"):
        edges(tmp_path, "YAL001C\tYBR123C\n")
    with pytest.raises(InputError, match="are the ids in its first two columns"):
        edges(tmp_path, "A\t0.5\nNA\t0.7\n")

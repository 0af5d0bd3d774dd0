import pandas as pd
import pytest

from omicsgraph import InputError
from omicsgraph.kinds.edges import Edges
from omicsgraph.networks.edge_list import read_edge_list

GENES = ["007", "A", "NA", "NKX2-1"]


def edges(tmp_path, text, genes=GENES, **options):
    (tmp_path / "edges.txt").write_text(text)
    graph = Edges(kind="edges", name="e", path=tmp_path / "edges.txt", **options).graph(genes)
    pairs = zip(graph.edge_index.T, graph.weight, strict=True)
    return {(graph.node[a], graph.node[b]): weight for (a, b), weight in pairs}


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
        "source,weight,target\n007,0.5,A\nNKX2-1,2.0,NA\n",
        "Weight,Type,Target,Source\n0.5,Undirected,007,A\n2,Undirected,NKX2-1,NA\n",
        "# source target weight\n007 A 0.5\nNKX2-1 NA 2\n",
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
    with pytest.raises(InputError, match=f"{message}.*with columns"):
        edges(tmp_path, text)
    for way_out in ({"weighted": False}, {"columns": [1, 2]}):
        assert edges(tmp_path, text, **way_out) == {("007", "A"): 1, ("A", "NA"): 1}


def test_a_network_of_other_ids_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"matches only 0 of the 4 genes.*species.*YAL001C"):
        edges(tmp_path, "YAL001C\tYBR123C\n")
    with pytest.raises(InputError, match="joins no two of them"):
        edges(tmp_path, "A\t0.5\nNA\t0.7\n")
    with pytest.raises(InputError, match="would match but for letter case"):
        edges(tmp_path, "a\tNkx2-1\n")


@pytest.mark.parametrize("header", ["", "gene1,gene2\n", "Source,Target\n", "#node1,node2\n"])
def test_a_header_is_no_edge_of_the_whole_network(tmp_path, header):
    assert edges(tmp_path, f"{header}A,B\nB,C\n", None) == {("A", "B"): 1, ("B", "C"): 1}


def test_columns_are_picked_by_heading_or_number(tmp_path):
    export = "#node1\tkind\tnode2\tscore\n007\tbinds\tA\t0.5\n"
    assert edges(tmp_path, export, columns=["node1", "node2", "score"]) == {("007", "A"): 0.5}
    assert edges(tmp_path, "007 pp A\n", columns=[1, 3]) == {("007", "A"): 1}
    with pytest.raises(InputError, match="no column 'scores'; did you mean 'score'"):
        edges(tmp_path, export, columns=["node1", "node2", "scores"])


@pytest.mark.parametrize(
    "text",
    [
        '"from" "to" "weight"\n"1" "4193" "7157" 0.5\n',
        ",gene1,gene2,score\n0,4193,7157,0.5\n",
        "Entrez1,Entrez2,score\n4193,7157,0.5\n7157,NA,1\n",
    ],
)
def test_row_names_and_placeholders_are_no_genes(tmp_path, text):
    assert edges(tmp_path, text, None) == {("4193", "7157"): 0.5}


def test_an_odd_first_edge_is_no_header_or_title(tmp_path):
    with pytest.raises(InputError, match=r"line 1: the weight '0\.9\*'"):
        edges(tmp_path, "X Y 0.9*\nA NA 0.5\n", None)
    for text in ("007,A,inhibits\nA,NA,\n", "007,A\nA,NA,x,y\nNA,A,x,y\n"):
        assert set(edges(tmp_path, text, weighted=False)) == {("007", "A"), ("A", "NA")}
    assert edges(tmp_path, "A|1 007|2\n") == {("007", "A"): 1}


def mitab(*pairs):
    rows = [["#ID(s) interactor A", "ID(s) interactor B", *["Field"] * 13]]
    for number, (a, b) in enumerate(pairs):
        ids = [f"uniprotkb:P0{number}{end}00|intact:EBI-{number}{end}" for end in "12"]
        names = [f"psi-mi:x(display_long)|uniprotkb:{one}(gene name)" for one in (a, b)]
        rows.append([*ids, "-", "-", *names, 'psi-mi:"MI:0018"(two hybrid)', *["-"] * 8])
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "007\tpp\tA\nA\tpp\tNKX2-1\nA\tpd\tNA\n",
        "007 pp A\nA pp NKX2-1 NA\nalone\n",
        "".join(f"alone{n}\n" for n in range(40)) + "007 pp A\nA pp NKX2-1 NA\n",
        mitab(("007", "A"), ("A", "NKX2-1"), ("A", "NA")).replace("uniprotkb:NA(", "uniprotkb:Z("),
        "#node1\tnode2\tnode1_string_id\thomology\tcombined_score\n"
        + "".join(f"{a}\t{b}\t9606.x\t0\t1\n" for a, b in [("007", "A"), ("A", "NKX2-1")]),
    ],
    ids=["sif", "sif with several targets", "sif from lone nodes", "mitab", "string's web export"],
)
def test_other_layouts_are_known_by_their_content(tmp_path, text, weighted):
    found = edges(tmp_path, text, ["007", "A", "NKX2-1", "pq"], weighted=weighted)
    assert found == {("007", "A"): 1, ("A", "NKX2-1"): 1}


def test_mitab_is_matched_by_accession_too(tmp_path):
    assert edges(tmp_path, mitab("AB"), ["P00100", "P00200"]) == {("P00100", "P00200"): 1}


def test_gene_sets_are_no_edge_list(tmp_path):
    with pytest.raises(InputError, match="GMT format; give it the kind pathways"):
        edges(tmp_path, "one\tna\t007\tA\ntwo\tna\tNKX2-1\tB\tC\n")


def test_notes_beside_the_edges_are_no_nodes(tmp_path):
    evidence = "target\ttf\tevidence\n" + "".join(f"G{n}\tA\tPMID:{n}\n" for n in range(5))
    assert set(edges(tmp_path, evidence, None, weighted=False)) == {
        ("A", f"G{n}") for n in range(5)
    }
    extended = "PARTICIPANT_A\tTYPE\tPARTICIPANT_B\tSOURCE\nA\tbinds\tB\tKEGG\nB\tbinds\tC\tPID\n"
    assert set(edges(tmp_path, extended, None)) == {("A", "B"), ("B", "C")}


def test_weights_between_the_genes_are_no_types_of_interaction(tmp_path):
    with pytest.raises(InputError, match="with columns"):
        edges(tmp_path, "007,0.5,A\nNKX2-1,2.5,NA\n")


def test_a_workbook_is_refused_by_name(tmp_path):
    pd.DataFrame({"from": ["A"], "to": ["B"]}).to_excel(path := tmp_path / "edges.xlsx")
    with pytest.raises(InputError, match="is a workbook; save"):
        read_edge_list(path, ["A", "B"], None, weighted=False)


@pytest.mark.parametrize("heading", ["p", "pvalue", "adj.P.Val", "padj", "q_value", "FDR"])
def test_p_values_are_no_weights(tmp_path, heading):
    text = f"gene1,gene2,{heading}\n007,A,0.25\n"
    with pytest.raises(InputError, match="least certain edges"):
        edges(tmp_path, text)
    assert edges(tmp_path, text, weighted=False) == {("007", "A"): 1}
    for weight in ("overlap", f"-log10 {heading}"):
        assert edges(tmp_path, text.replace(f"2,{heading}", f"2,{weight}")) == {("007", "A"): 0.25}

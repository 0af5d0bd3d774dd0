import gzip
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import combinations
from types import SimpleNamespace

import pandas as pd
import pytest

from omicsgraph import InputError
from omicsgraph.networks.ids import bare, match_genes
from support import edges_of, shared_data, write_string_files


def pairs(*names):
    return {frozenset(pair.split()) for pair in names}


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [
        ("P04637-2", "P04637"),
        ("A0A024R161.1", "A0A024R161"),
        ("ENSG00000141510.17", "ENSG00000141510"),
        ("ENSMUSP00000104298.2", "ENSMUSP00000104298"),
        ("NM_000546.6", "NM_000546"),
        *((gene, gene) for gene in ("NKX2-1", "H1-2", "AC004556.1", "P2RX7-1", "RP11-34P13.7")),
    ],
)
def test_only_accessions_lose_their_suffix(identifier, expected):
    assert bare(identifier) == expected


@pytest.mark.parametrize(
    ("gene", "expected"),
    [
        ("P04637-2", {"P04637-2"}),
        ("P04637-3", {"P04637"}),
        ("A;B", {"A;B"}),
        ("B; NKX2", {"A;B", "NKX2"}),
        ("sp|P04637|P53_HUMAN", {"P04637"}),
        ("ENSG00000141510", {"ENSG00000141510.17"}),
        ("NKX2-1", set()),
        ("nkx2", set()),
    ],
)
def test_exact_matches_come_first(gene, expected):
    nodes = ["P04637", "P04637-2", "A;B", "A", "NKX2", "ENSG00000141510.17", "sp"]
    (found,) = match_genes([gene], [(name, node) for node, name in enumerate(nodes)]).nodes
    assert {nodes[node] for node in found} == expected


def test_many_to_many_matches_take_the_highest_weight(store, tmp_path):
    (tmp_path / "e.csv").write_text("A,C,1\nB,C,3\nC,D,2\n")
    genes = ["A;B", "C|1", "C|2", "other"]
    graph = store.add_graph("g", genes, kind="edges", path=tmp_path / "e.csv")
    assert edges_of(graph) == dict.fromkeys(pairs("A;B C|1", "A;B C|2"), 3)
    counts = {"genes": 4, "matched": 3, "connected": 3, "to_several_nodes": 1, "sharing_a_node": 2}
    assert graph.attrs["coverage"] == counts | {
        "by_alias": 0,
        "ambiguous": [],
        "unmatched": ["other"],
    }


NAMES = {"P0": "HUB", "P1": "ONE", "P2": "TWO", "P3": "THREE", "P4": "FOUR", "P5": "WEAK"}
LINKS = [("P0", f"P{n}", 500 + 100 * n) for n in range(1, 5)] + [("P0", "P5", 400)]
ALIASES = [
    ("P2", "ONE", "KEGG_NAME_SYNONYM"),
    ("P1", "old_one", "KEGG_NAME_SYNONYM"),
    ("P2", "old_two", "KEGG_NAME_SYNONYM"),
    *((protein, "p38", "KEGG_NAME_SYNONYM") for protein in ("P3", "P4")),
    *((protein, "P62805", "UniProt_AC") for protein in ("P3", "P4")),
    ("P3", "7157", "UniProt_DR_GeneID"),
    ("P4", "7157", "Ensembl_HGNC_omim_id"),
    ("P2", "NM_000546.6", "UniProt_DR_RefSeq"),
]


@pytest.fixture
def string_folder(tmp_path):
    (tmp_path / "files").mkdir()
    write_string_files(tmp_path / "files", NAMES, LINKS, ALIASES)
    return tmp_path / "files"


def test_string_prefers_names_and_leaves_ambiguous_aliases_out(store, string_folder):
    scores = {"ONE": 0.6, "old_two": 0.7, "NM_000546": 0.7, "7157": 0.8, "P62805-2": 0.9}
    genes = ["HUB", "WEAK", "old_one", "p38", *scores]
    graph = store.add_graph("g", genes, kind="string", path=string_folder, weighted=True)
    assert edges_of(graph) == pytest.approx({frozenset(["HUB", g]): s for g, s in scores.items()})
    coverage = graph.attrs["coverage"]
    assert (coverage["by_alias"], coverage["ambiguous"]) == (4, ["old_one", "p38"])
    assert str(string_folder) not in str(graph.attrs)


def test_the_headings_of_string_11_0_give_the_same_graph(store, string_folder):
    build = partial(
        store.add_graph, data=["HUB", "ONE", "old_two"], kind="string", path=string_folder
    )
    expected = edges_of(build("new"))
    for content, heading in (
        ("info", b"protein_external_id\tpreferred_name\tprotein_size\tannotation"),
        ("aliases", b"## string_protein_id ## alias ## source ##"),
    ):
        (file,) = string_folder.glob(f"*.{content}.*")
        rows = gzip.decompress(file.read_bytes()).partition(b"\n")[2]
        file.write_bytes(gzip.compress(heading + b"\n" + rows))
    assert edges_of(build("old")) == expected != {}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda links: links.write_bytes(links.read_bytes()[:-12]), "as STRING publishes it"),
        (lambda links: links.with_name("9606.protein.links.old").touch(), "name one with path"),
        (lambda links: next(links.parent.glob("*info*")).unlink(), "name one with info"),
    ],
)
def test_bad_string_folders_name_the_cause(store, string_folder, damage, message):
    damage(string_folder / "9606.protein.links.v12.0.txt.gz")
    with pytest.raises(InputError, match=message):
        store.add_graph("g", kind="string", path=string_folder)


@pytest.fixture
def requested(string_folder, tmp_path, monkeypatch):
    """Serves the files on loopback, in the folders of STRING's site. Lists the paths asked for."""
    paths = []

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            paths.append(path)
            return str(string_folder / path.rpartition("/")[2])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
        monkeypatch.setenv("OMICSBENCH_STRING_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OMICSBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield paths
        server.shutdown()


def test_string_is_downloaded_once_and_held_to_its_checksum(
    store, string_folder, requested, tmp_path
):
    build = partial(store.add_graph, data=["HUB", "ONE"], kind="string")
    assert set(edges_of(build("first"))) == pairs("HUB ONE")
    build("again")
    assert requested == [
        f"/protein.{content}.v12.0/9606.protein.{content}.v12.0.txt.gz"
        for content in ("links", "info", "aliases")
    ]
    cached = tmp_path / "cache/string/9606.protein.links.v12.0.txt.gz"
    cached.write_bytes(b"damaged")
    assert build("mended").edge_count == 1
    cached.unlink()
    write_string_files(string_folder, NAMES, LINKS[:1])
    with pytest.raises(InputError, match="has changed since its first download"):
        build("changed")


def test_failed_downloads_leave_nothing(store, string_folder, requested, tmp_path):
    with pytest.raises(InputError, match=r"cannot download .*404.*check the species"):
        store.add_graph("g", kind="string", species=1234)
    links = string_folder / "9606.protein.links.v12.0.txt.gz"
    links.write_bytes(links.read_bytes()[:-12])
    with pytest.raises(InputError, match="cannot download"):
        store.add_graph("g", kind="string")
    assert list((tmp_path / "cache/string").iterdir()) == []


def string_by_pandas(links, info):
    names = pd.read_csv(info, sep="\t", index_col=0, quoting=3, keep_default_na=False).iloc[:, 0]
    strong = pd.read_csv(links, sep=" ").query("combined_score > 400")
    return set(map(frozenset, zip(*(names[strong[f"protein{n}"]] for n in (1, 2)), strict=True)))


def test_real_string_for_yeast(store):
    folder = shared_data("networks/string_yeast")
    graph = store.add_graph("yeast", kind="string", path=folder)
    assert set(edges_of(graph)) == string_by_pandas(
        *(next(folder.glob(f"*{c}*")) for c in ("links", "info"))
    )
    # Alpha tubulin by its locus, beta tubulin by its UniProt accession.
    graph = store.add_graph("ids", ["YML085C", "P02557"], kind="string", path=folder)
    assert graph.edge_count == 1


def test_real_string_for_human_and_for_the_wrong_species(store):
    genes = pd.read_csv(shared_data("cohorts/brca_er/expression.csv.gz"), index_col=0, nrows=2)
    links = shared_data("networks/string_human/9606.protein.links.REBUILT.txt.gz")
    graph = store.add_graph("human", genes, kind="string", path=links)
    expected = string_by_pandas(links, links.with_name("9606.protein.info.v12.0.txt.gz"))
    assert set(edges_of(graph)) == {pair for pair in expected if all(g in genes for g in pair)}
    assert graph.attrs["coverage"]["connected"] == 2510
    with pytest.raises(InputError, match=r"species 4932 matches only .* another species"):
        store.add_graph("wrong", genes, kind="string", path=shared_data("networks/string_yeast"))


def test_pathways_join_genes_that_share_small_sets(store, tmp_path):
    gmt = tmp_path / "sets.gmt"
    gmt.write_bytes(
        b'"one, x"\thttp://a\tA\tB\tC\t\t\r\n\r\ntwo\t"5 prime\tB\tA\tA\tNA\r\nbig\t\tA\tD\tE\tF'
    )
    build = partial(store.add_graph, kind="pathways", path=gmt, max_size=3)
    expected = dict.fromkeys(map(frozenset, combinations("ABC", 2)), 1) | {frozenset("AB"): 2}
    assert edges_of(build("all", weighted=True)) == expected
    assert edges_of(build("twice", list("ABCZ"), min_shared=2)) == {frozenset("AB"): 1}
    gmt.write_text("one,about,A,B\n")
    with pytest.raises(InputError, match=r"line 1: .* separated by tabs"):
        build("commas")
    gmt.write_text("one\t\tA,1.0\tB,0.5\n")
    assert edges_of(build("enrichr")) == {frozenset("AB"): 1}
    gmt.write_text("one\tA\none\tB\n")
    with pytest.raises(InputError, match="no gene set; a GMT line holds"):
        build("pairs")

"""The test of gene lists against gene sets, which modules and explanations share."""

import numpy as np
import pytest
from scipy import stats

from omicsgraph.networks.gene_sets import incidence, over_representation

GENES = 60


def fishers_p(gene_list, gene_set):
    table = [
        [len(gene_list & gene_set), len(gene_list - gene_set)],
        [len(gene_set - gene_list), GENES - len(gene_list | gene_set)],
    ]
    return stats.fisher_exact(table, alternative="greater").pvalue


def test_overlaps_get_fishers_test_and_disjoint_pairs_count_in_the_fdr():
    rng = np.random.default_rng(0)
    # Drawn with replacement, so some genes are listed twice.
    lists = [rng.integers(GENES, size=size) for size in (0, 4, 12, 30)]
    sets = [lists[2][:8], *(rng.integers(GENES, size=size) for size in (1, 5, 10, 40))]
    overlaps = over_representation(incidence(lists, GENES), incidence(sets, GENES))

    p = np.array([[fishers_p(set(genes), set(members)) for members in sets] for genes in lists])
    fdr = stats.false_discovery_control(p, axis=None).reshape(p.shape)
    shared = np.array([[len(set(genes) & set(members)) for members in sets] for genes in lists])
    pairs = (overlaps.gene_list, overlaps.gene_set)
    assert sorted(np.transpose(pairs).tolist()) == np.argwhere(shared).tolist()
    assert overlaps.shared.tolist() == shared[pairs].tolist()
    assert overlaps.list_size.tolist() == [len(set(lists[row])) for row in overlaps.gene_list]
    assert overlaps.set_size.tolist() == [len(set(sets[row])) for row in overlaps.gene_set]
    assert overlaps.p == pytest.approx(p[pairs])
    assert overlaps.fdr == pytest.approx(fdr[pairs])


@pytest.mark.parametrize("lists", [[], [[]], [[0, 1]]])
def test_without_a_shared_gene_there_is_no_overlap(lists):
    overlaps = over_representation(incidence(lists, GENES), incidence([[2, 3]], GENES))
    assert all(len(column) == 0 for column in overlaps)

"""The works that the methods may cite, by their short form."""

from collections.abc import Sequence

from omicsbench.datasets.ogbench.cohorts import CITATION

_WORKS = {
    "Blondel et al., 2008": "Blondel VD, Guillaume JL, Lambiotte R, Lefebvre E. Fast unfolding of "
    "communities in large networks. J Stat Mech, P10008 (2008).",
    "Brody et al., 2022": "Brody S, Alon U, Yahav E. How attentive are graph attention networks? "
    "ICLR 2022.",
    "Cox, 1972": "Cox DR. Regression models and life-tables. J R Stat Soc B 34, 187-220 (1972).",
    "Defferrard et al., 2016": "Defferrard M, Bresson X, Vandergheynst P. Convolutional neural "
    "networks on graphs with fast localized spectral filtering. NeurIPS 2016.",
    "DeLong et al., 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two "
    "or more correlated receiver operating characteristic curves: a nonparametric approach. "
    "Biometrics 44, 837-845 (1988).",
    "Geurts et al., 2006": "Geurts P, Ernst D, Wehenkel L. Extremely randomized trees. Mach Learn "
    "63, 3-42 (2006).",
    "Hamilton et al., 2017": "Hamilton WL, Ying R, Leskovec J. Inductive representation learning "
    "on large graphs. NeurIPS 2017.",
    "Harrell et al., 1982": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the "
    "yield of medical tests. JAMA 247, 2543-2546 (1982).",
    "Hartung and Knapp, 2001": "Hartung J, Knapp G. On tests of the overall treatment effect in "
    "meta-analysis with normally distributed responses. Stat Med 20, 1771-1782 (2001).",
    "Hoerl and Kennard, 1970": "Hoerl AE, Kennard RW. Ridge regression: biased estimation for "
    "nonorthogonal problems. Technometrics 12, 55-67 (1970).",
    "Holm, 1979": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat "
    "6, 65-70 (1979).",
    "Johnson et al., 2007": "Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray "
    "expression data using empirical Bayes methods. Biostatistics 8, 118-127 (2007).",
    "Kipf and Welling, 2017": "Kipf TN, Welling M. Semi-supervised classification with graph "
    "convolutional networks. ICLR 2017.",
    "Lundborg et al., 2024": "Lundborg AR, Kim I, Shah RD, Samworth RJ. The projected covariance "
    "measure for assumption-lean variable significance testing. Ann Stat 52, 2851-2878 (2024).",
    "Maslov and Sneppen, 2002": "Maslov S, Sneppen K. Specificity and stability in topology of "
    "protein networks. Science 296, 910-913 (2002).",
    CITATION: "Cornelis L, Mathe J, Van Langendonck L, Bernárdez G, Miolane N. OgBench. "
    "arXiv:2605.15511 (2026).",
    "Paule and Mandel, 1982": "Paule RC, Mandel J. Consensus values and weighting factors. J Res "
    "Natl Bur Stand 87, 377-385 (1982).",
    "Rampášek et al., 2022": "Rampášek L, Galkin M, Dwivedi VP, Luu AT, Wolf G, Beaini D. Recipe "
    "for a general, powerful, scalable graph transformer. NeurIPS 2022.",
    "Sun et al., 2021": "Sun C, Gu H, Hu J. Scalable and adaptive graph neural networks with "
    "self-label-enhanced training. arXiv:2104.09376 (2021).",
    "Szklarczyk et al., 2023": "Szklarczyk D, et al. The STRING database in 2023. Nucleic Acids "
    "Res 51, D638-D646 (2023).",
    "Tsamardinos et al., 2018": "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the "
    "out-of-sample predictions for efficient and accurate cross-validation. Mach Learn 107, "
    "1895-1922 (2018).",
    "Westfall and Young, 1993": "Westfall PH, Young SS. Resampling-Based Multiple Testing. Wiley "
    "(1993).",
    "Xing et al., 2022": "Xing X, et al. Multi-level attention graph neural network based on "
    "co-expression gene modules for disease diagnosis and prognosis. Bioinformatics 38, 2178-2186 "
    "(2022).",
    "Xu et al., 2019": "Xu K, Hu W, Leskovec J, Jegelka S. How powerful are graph neural networks? "
    "ICLR 2019.",
    "Zhang and Horvath, 2005": "Zhang B, Horvath S. A general framework for weighted gene "
    "co-expression network analysis. Stat Appl Genet Mol Biol 4, article 17 (2005).",
    "Zou and Hastie, 2005": "Zou H, Hastie T. Regularization and variable selection via the "
    "elastic net. J R Stat Soc B 67, 301-320 (2005).",
}


def references_in(paragraphs: Sequence[str]) -> list[str]:
    text = " ".join(paragraphs)
    return sorted((whole for short, whole in _WORKS.items() if short in text), key=str.casefold)

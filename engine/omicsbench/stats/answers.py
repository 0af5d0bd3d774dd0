"""From a cohort's arms to its answers, its verdicts and its recommendation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from omicsbench.core.arms import NO_GRAPH
from omicsbench.core.contrasts import GRAPH, SIGNAL, VERDICT, Contrast
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import CohortAnswers, PositiveControl
from omicsbench.results.manifest import CohortFacts, Manifest
from omicsbench.results.results import PlanTables
from omicsbench.stats.arms import Arms
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.graph_answer import judge_graph
from omicsbench.stats.judge import Evidence, judge
from omicsbench.stats.positive_controls import found_by_arm
from omicsbench.stats.recommendation import recommend
from omicsbench.stats.signal import judge_signal
from omicsbench.stats.verdicts import judge_verdicts, sparse_graphs, unused_graphs


def answer_cohort(
    arms: Arms,
    facts: CohortFacts,
    manifest: Manifest,
    planned: PlanTables,
    positive_controls: Sequence[PositiveControl],
) -> CohortAnswers:
    families: dict[str, list[Contrast]] = defaultdict(list)
    for contrast in facts.contrasts:
        families[contrast.question].append(contrast)
    of_signal = families.pop(SIGNAL, [])
    of_verdicts = families.pop(VERDICT, [])

    graphs = planned.graphs.drop_duplicates("stored_as").set_index("stored_as")
    unused = unused_graphs(arms, manifest.graph_is_optional)
    evidence = Evidence(
        arms,
        manifest.study.margin,
        planned.batches,
        unused,
        sparse_graphs(arms, graphs),
        found=found_by_arm(positive_controls),
        clinical=ClinicalValues.read(planned.clinical),
    )
    signal = judge_signal(of_signal, evidence)
    evidence = replace(evidence, is_confounded=signal.reason == Reason.BATCH)

    answers = [signal]
    for question, family in families.items():
        answers += [judge_graph(family, evidence)] if question == GRAPH else judge(family, evidence)
    baseline = arms.best([key for key in of_omics(arms, facts).by_key if key.graph == NO_GRAPH])
    verdicts = judge_verdicts(of_verdicts, evidence, graphs, baseline)
    recommendation = recommend(candidates(arms, facts), manifest.families, answers, unused)
    return CohortAnswers(answers, verdicts, recommendation, arms.design.minimum, positive_controls)


def of_omics(arms: Arms, facts: CohortFacts) -> Arms:
    """Those of the models that the signal is asked of, with their controls."""
    of_signal = (contrast for contrast in facts.contrasts if contrast.question == SIGNAL)
    return arms.only({contrast.arm.model for contrast in of_signal})


def candidates(arms: Arms, facts: CohortFacts) -> Arms:
    """Those that a user could choose."""
    models = {key.model for key in arms.by_key}
    return arms.only({model for model in models if not facts.variant(model).is_only_a_rival})

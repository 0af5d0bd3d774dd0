"""The questions that a study asks. Each adds the arms that it needs, and declares its contrasts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from omicsbench.core.arms import REAL, ArmKey, Variant
from omicsbench.core.contrasts import GRAPH, LAYER, SIGNAL, VERDICT, Contrast
from omicsbench.core.features import CLINICAL
from omicsbench.core.priors import PRIORS, shuffles
from omicsbench.core.registry import Registry
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.grids import TrialGrid

# The models that are also run without each layer: one for many small effects, one for a few.
JUDGES_OF_LAYERS = ("ridge", "elastic_net")


class PlannedArm(NamedTuple):
    key: ArmKey
    variant: Variant
    family: str  # its model's
    builds_on_clinical: bool = False  # likewise

    @property
    def is_on_omics_alone(self) -> bool:
        """Signal and graphs are asked of such arms, or an age could answer for them."""
        return self.key.control == REAL and self.variant.is_plain and self.family != CLINICAL


class Question(ABC):
    """A subclass gives `name`, `title` and `contrasts`. Registered, every study asks it."""

    name: ClassVar[str]
    title: ClassVar[str] = ""  # as the report asks it; the built-in ones are worded there

    def further_grids(self, grid: TrialGrid, cohort: CohortSpec) -> Iterable[TrialGrid]:
        """The variants that it needs of one of the study's models."""
        return ()

    @abstractmethod
    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterable[Contrast]:
        """Among all arms of one cohort. Without any, the cohort is not asked."""


QUESTIONS: Registry[Question] = Registry()


@QUESTIONS.register
class IsThereASignal(Question):
    name = SIGNAL

    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterable[Contrast]:
        return [Contrast(self.name, arm.key) for arm in arms if arm.is_on_omics_alone]


@QUESTIONS.register
class DoOmicsAddToClinical(Question):
    name = CLINICAL

    def further_grids(self, grid: TrialGrid, cohort: CohortSpec) -> Iterator[TrialGrid]:
        if cohort.clinical:
            joint = Variant(grid.variant.model, with_clinical=True)
            yield grid.as_variant(joint, layers=(*cohort.layer_names, CLINICAL))

    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterator[Contrast]:
        for arm in arms:
            if arm.variant.with_clinical:
                yield Contrast(
                    self.name,
                    arm.key,
                    rivals=(ArmKey(CLINICAL),),
                    by_remainders=True,
                    builds_on_rival=arm.builds_on_clinical,
                )


@QUESTIONS.register
class DoesALayerAdd(Question):
    name = LAYER

    def further_grids(self, grid: TrialGrid, cohort: CohortSpec) -> Iterator[TrialGrid]:
        model = grid.variant.model
        if model not in JUDGES_OF_LAYERS or len(cohort.layer_names) < 2:
            return
        if grid.selections[0].among:  # without its layer, a list might leave no gene
            return
        for left_out in cohort.layer_names:
            others = tuple(layer for layer in cohort.layer_names if layer != left_out)
            yield grid.as_variant(Variant(model, without=left_out), layers=others)

    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterator[Contrast]:
        for arm in arms:
            if layer := arm.variant.without:
                with_all_layers = ArmKey(arm.variant.model)
                yield Contrast(
                    self.name, with_all_layers, rivals=(arm.key,), subject=layer, by_remainders=True
                )


@QUESTIONS.register
class IsAGraphModelTheBest(Question):
    name = GRAPH

    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterator[Contrast]:
        on_omics = [arm for arm in arms if arm.is_on_omics_alone]
        graph_free = tuple(arm.key for arm in on_omics if arm.family not in PRIORS)
        for arm in on_omics:
            if graph_free and arm.family in PRIORS:
                controls = _controls_of(arm.key, arms)
                yield Contrast(
                    self.name,
                    arm.key,
                    rivals=graph_free,
                    is_about_prior=True,
                    shuffles=tuple(key for key in controls if shuffles([key.control])),
                )


@QUESTIONS.register
class DoesAPriorHelp(Question):
    name = VERDICT

    def contrasts(self, arms: Sequence[PlannedArm]) -> Iterator[Contrast]:
        for arm in arms:
            if arm.is_on_omics_alone and arm.family in PRIORS:
                yield Contrast(
                    self.name,
                    arm.key,
                    rivals=_controls_of(arm.key, arms),
                    subject=arm.key.name,
                    is_about_prior=True,
                    removal=PRIORS[arm.family].removal,
                )


def _controls_of(real: ArmKey, arms: Sequence[PlannedArm]) -> tuple[ArmKey, ...]:
    controls = (arm.key for arm in arms if arm.key.control != REAL)
    return tuple(key for key in controls if key._replace(control=REAL) == real)


BUILT_IN_QUESTIONS = tuple(QUESTIONS.values())


def declared_contrasts(arms: Sequence[PlannedArm], questions: Iterable[Question]) -> list[Contrast]:
    contrasts = [contrast for question in questions for contrast in question.contrasts(arms)]
    planned = {arm.key for arm in arms}
    for contrast in contrasts:
        if contrast.removal and contrast.question != VERDICT:
            raise ValueError(
                f"the question {contrast.question} sets removal, which is for verdicts; give its "
                "control as a rival"
            )
        for key in {contrast.arm, *contrast.rivals, *contrast.shuffles} - planned:
            raise ValueError(f"the question {contrast.question} names {key}, which is not planned")
    return contrasts

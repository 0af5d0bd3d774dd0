"""The final model of a choice: read from its folder, or fitted and kept there."""

from dataclasses import replace

from omicsbase.paths import make_folder
from omicsbase.staging import replace_file
from omicsbench.apply.choice import Choice
from omicsbench.apply.final_model import FinalModel, refit
from omicsbench.apply.model_file import model_bytes, model_file_name, read_model
from omicsbench.apply.recalibration import calibrated_anew
from omicsbench.apply.refitter import Refitter
from omicsbench.core.arms import arm_name
from omicsbench.core.task import Predictor
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults
from omicsbench.study.load import StudySource


def final_model(
    folder: ResultFolder, results: StoredResults, choice: Choice, study: StudySource | None
) -> tuple[FinalModel, Predictor, list[str]]:
    path = folder.models / model_file_name(results.typed_manifest, choice)
    name = arm_name(choice.model, choice.graph)
    patients = results.typed_manifest.cohorts[choice.cohort].patients
    which = f"{name}, fitted on all {patients:,} samples of {choice.cohort}"
    final = read_model(path) if path.exists() else None
    predictor = final.model.restore(final.fit) if final else None
    if final and predictor:
        notes = [f"Used {which}, from {path}."]
        if final.is_miscalibrated:
            final = replace(final, calibration=calibrated_anew(results, choice))
            notes.append(
                "An earlier release kept it, so it was calibrated anew from the study's test "
                "predictions. Delete it to have it fitted again, and calibrated more exactly."
            )
        return final, predictor, notes
    final, fitted = refit(choice, Refitter.of(results, choice, study))
    # Restored, so that this call answers as the later ones will.
    predictor = final.model.restore(final.fit)
    if predictor is None:
        note = f"Used {which}. Your own model is fitted anew on each call."
        return final, fitted.predict, [note]
    try:
        make_folder(folder.models)
        replace_file(path, model_bytes(final))
    except OSError as error:
        return final, predictor, [f"Used {which}. It could not be kept: {error}."]
    return final, predictor, [f"Used {which}, and kept it as {path}."]

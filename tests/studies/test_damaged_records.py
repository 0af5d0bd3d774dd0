"""Damage to a folder's records is found and named, and costs only the trials beside it."""

import shutil

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench import InputError
from omicsbench.results.data_files import outdated_trials
from omicsbench.results.records import Records, compact
from omicsbench.results.status import read_status
from omicsbench.runner.reporting import redo_report
from support import TESTS, omicsbench_command, run_here, write_study

TRIALS = 120


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    study = write_study(folder, models=["elastic_net"], splits={"folds": 3, "repeats": 2})
    with run_here():
        return study, omicsbench.run(study, folder / "out")


@pytest.fixture
def out(intact, tmp_path):
    return shutil.copytree(intact[1].path, tmp_path / "out")


def flipped(content, position):
    damaged = bytearray(content)
    damaged[position] ^= 1 << position % 8
    return bytes(damaged)


def test_any_flipped_bit_is_found_and_costs_a_few_trials(out):
    rng = np.random.default_rng(0)
    parts = sorted((out / "records").iterdir())
    for part in rng.choice(parts, 30):
        content = part.read_bytes()
        part.write_bytes(flipped(content, int(rng.integers(len(content)))))
        records = Records(out / "records")
        assert records.damaged == [part]
        assert 0 < TRIALS - len(records.finished_ids()) <= 4
        part.write_bytes(content)


@pytest.mark.parametrize(
    "damage", [lambda b: flipped(b, 900), lambda b: b[:-20], lambda b: b""], ids=["bit", "end", "0"]
)
def test_a_damaged_part_is_named_and_only_its_trials_run_again(intact, out, trained, damage):
    study, before = intact
    part = min((out / "records").iterdir())
    held = set(pd.read_parquet(part)["trial_id"])
    part.write_bytes(damage(part.read_bytes()))
    assert part.name in " ".join(read_status(out).lines())
    with pytest.raises(InputError, match=f"lacks {len(held)} trials .*{part.name}' is damaged"):
        redo_report(out)

    assert f"{part.name}' is damaged" in omicsbench_command("run", study, "-o", out).stdout
    assert {trial.id for trial in trained} == held
    pd.testing.assert_frame_equal(omicsbench.load_results(out).predictions, before.predictions)
    assert part.with_suffix(".damaged").exists()
    assert "is damaged" not in omicsbench_command("run", study, "-o", out).stdout


def test_records_without_checksums_get_them_when_merged(tmp_path):
    folder = shutil.copytree(TESTS / "fixtures/results-v4/records", tmp_path / "records")
    before = Records(folder)
    ids = sorted(before.finished_ids())
    predictions = before.read(ids, ["predictions"])
    compact(folder, len(ids))
    assert all(".crc-" in part.name for part in folder.iterdir())
    assert Records(folder).read(ids, ["predictions"]).equals(predictions)


def test_a_damaged_list_of_data_files_vouches_for_no_trial(tmp_path):
    (tmp_path / "abc.reads.json").write_bytes(b'{"/weights.csv"; "0"}')
    assert outdated_trials(tmp_path) == {"abc"}

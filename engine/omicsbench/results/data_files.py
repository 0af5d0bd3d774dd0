"""Which data files a trial of a user's model read. Its record holds only while they are the same.

Beside the records, TRIAL.reads.json gives each file's SHA-256 by its path.
"""

import json
from functools import cache
from pathlib import Path

from omicsbase.hashing import file_sha256
from omicsbase.paths import children
from omicsbase.staging import replace_file
from omicsbench.results.records import Records

_SUFFIX = ".reads.json"


def save_data_files(records: Path, trial_id: str, hashes: dict[str, str]) -> None:
    if hashes:
        replace_file(records / f"{trial_id}{_SUFFIX}", json.dumps(hashes).encode())


def outdated_trials(records: Path) -> set[str]:
    """Those that read a file which has changed since."""
    present = cache(lambda name: file_sha256(Path(name)) if Path(name).is_file() else None)

    def is_outdated(listing: Path) -> bool:
        try:
            hashes = json.loads(listing.read_bytes())
        except ValueError:  # it is damaged, so nothing vouches for the trial
            return True
        # A file that is not here, as on another machine, could not be trained on either.
        return any(present(name) not in (sha256, None) for name, sha256 in hashes.items())

    listings = [path for path in children(records) if path.name.endswith(_SUFFIX)]
    return {path.name.removesuffix(_SUFFIX) for path in listings if is_outdated(path)}


def forget_outdated(records: Path) -> int:
    """Removes those trials, and counts them."""
    if outdated := outdated_trials(records):
        stored = Records(records)
        stored.merge(len(stored.facts), without=outdated)
    for trial_id in outdated:
        (records / f"{trial_id}{_SUFFIX}").unlink()
    return len(outdated)

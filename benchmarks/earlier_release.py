"""Runs the command of an earlier release, from the repository's history."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

COMMITS = {"0.2.0": "c37f295", "0.3.0": "7283ddf"}


def run_earlier(version, folder, *arguments):
    """Its source is unpacked into `folder`, and uses the libraries that are installed."""
    if not (source := Path(folder, f"source-{version}").absolute()).exists():
        archive = ["git", "archive", COMMITS[version], "engine", "graph_store"]
        packed = subprocess.check_output(archive, cwd=Path(__file__).parents[1])
        with tarfile.open(fileobj=io.BytesIO(packed)) as files:
            files.extractall(source, filter="data")
    path = os.pathsep.join(str(source / package) for package in ("engine", "graph_store"))
    command = [sys.executable, "-c", "from omicsbench.cli import app; app()", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": path}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)

"""Runs the examples in the manual's pages."""

import re
import shlex
from pathlib import Path

from support import TESTS, omicsbench_command

ROOT = TESTS.parent


def blocks(*names):
    text = "".join((ROOT / f"{name}.md").read_text() for name in names)
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def follow(*names):
    for language, block in blocks(*names):
        if language == "python":
            exec(block, {})
        elif language == "yaml":
            Path(block.split()[1]).write_text(block)  # its first line names it
        else:
            for line in block.splitlines():
                done = omicsbench_command(*shlex.split(line)[1:])
                assert done.exit_code == 0, (line, done.output)

"""Reads a study from a YAML file, a preset's name or a mapping."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from omicsbench.study.scalars import Unquoted
from omicsbench.study.schema import Study
from omicsgraph.errors import InputError, some
from omicsgraph.files import typed_path
from omicsgraph.settings import validate
from omicsgraph.text.rows import read_text

StudySource = str | os.PathLike[str] | Mapping[str, Any]

PRESETS = {path.stem: path for path in Path(__file__).with_name("presets").glob("*.yaml")}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to type, so that a class `no` or `007` stays itself."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return text if node.style else Unquoted(text)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark
                )
            seen.append(key.value)
        return node


def load_study(source: StudySource) -> Study:
    if isinstance(source, Mapping):
        return validate(Study, dict(source), "study", Path())
    path = typed_path(source)
    if not path.is_file():
        if str(source) not in PRESETS:
            raise InputError(f"{source} is neither a study file nor a preset ({some(PRESETS)})")
        path = PRESETS[str(source)]
    try:
        content = yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source}, line {mark.line + 1}" if mark else str(source)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{where}: not valid YAML: {problem}") from None
    if not isinstance(content, dict):
        raise InputError(f"{source} is not a study file: it needs at least the key 'cohorts'")
    return validate(Study, content, str(source), path.parent)

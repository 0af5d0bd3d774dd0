"""Reads a study from a YAML file, a preset's name or a mapping."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from omicsbase.errors import InputError, some
from omicsbase.paths import PathName, typed_path
from omicsbase.scalars import Unquoted
from omicsbase.schema import validate
from omicsbase.text.lines import read_text
from omicsbench.study.schema import KeptSource, Study

StudySource = PathName | Mapping[str, Any]

PRESETS = {path.stem: path for path in Path(__file__).with_name("presets").glob("*.yaml")}
_MOST_VALUES = 50_000  # in a study file, with each alias counted as all that it names
_LONGEST_TEXT = 1_000_000  # characters; a longer file is taken for a table of data


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to type, so that a class `no` or `007` stays itself."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return text if node.style else Unquoted(text)

    def construct_document(self, node: yaml.Node) -> Any:
        """An alias repeats all that it names, so a few lines can stand for billions of values."""
        waiting = [node]
        for _ in range(_MOST_VALUES):
            if not waiting:
                return super().construct_document(node)
            last = waiting.pop()
            if isinstance(last, yaml.MappingNode):
                waiting += [value for _, value in last.value]
            elif isinstance(last, yaml.SequenceNode):
                waiting += last.value
            if len(waiting) > _MOST_VALUES:
                break
        raise InputError(f"it stands for over {_MOST_VALUES:,} values, which is the limit")

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key {key.value!r} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.append(key.value)
        return node


def load_study(source: StudySource) -> Study:
    if isinstance(source, Mapping):
        study = validate(Study, dict(source), "study", Path())
        with suppress(TypeError):  # a table in memory cannot be written down
            keys = json.loads(json.dumps(dict(source), default=_plain))
            study._source = {"folder": str(Path.cwd()), "keys": keys}
        return study
    path = typed_path(source)
    if not path.is_file():
        if str(source) not in PRESETS:
            raise InputError(f"{source} is neither a study file nor a preset ({some(PRESETS)})")
        path = PRESETS[str(source)]
    return _parse(read_text(path), str(source), path.absolute().parent)


def reload_study(source: KeptSource) -> Study:
    """The study that a result folder's manifest keeps."""
    origin = "the folder's study"
    folder = Path(source["folder"])
    if "text" in source:
        return _parse(source["text"], origin, folder)
    return validate(Study, source["keys"], origin, folder)


def _parse(text: str, origin: str, folder: Path) -> Study:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{origin} is too long for a study file; give a table with --data")
    try:
        content = yaml.load(text, _Loader)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    except RecursionError:
        raise InputError(f"{origin} is nested too deeply for a study file") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{origin}, line {mark.line + 1}" if mark else origin
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{where}: not valid YAML: {problem}") from None
    if not isinstance(content, dict):
        raise InputError(f"{origin} is not a study file: it needs at least the key 'cohorts'")
    study = validate(Study, content, origin, folder)
    study._source = {"folder": str(folder), "text": text}
    return study


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, range) else os.fspath(value)

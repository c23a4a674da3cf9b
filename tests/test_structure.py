"""Rules about the source as a whole, which import-linter cannot see."""

import ast
import re
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import typer

import deadpan
from deadpan.cli.main import build_app
from deadpan.cli.wording import FLAGS

SOURCE = Path(deadpan.__file__).parent
ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TREES = {f.relative_to(SOURCE): ast.parse(f.read_bytes()) for f in SOURCE.rglob("*.py")}


def strings(tree):
    """Every string but the docstrings."""
    bare = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in bare)
    return [node.value for node in constants if isinstance(node.value, str)]


def flags_of(command):
    yield from (flag for parameter in command.params for flag in parameter.opts)
    for inner in getattr(command, "commands", {}).values():
        yield from flags_of(inner)


def requirements(project):
    extras = project["optional-dependencies"]
    listed = [
        *project["dependencies"],
        *(r for name in extras if name != "dev" for r in extras[name]),
    ]
    return set(listed)


def test_imports_form_no_circle():
    graph = grimp.build_graph("deadpan", cache_dir=None)
    # The package's own __init__ lists the public names, and is imported for its version.
    modules = graph.modules - {"deadpan"}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 150


def test_no_string_names_a_module_of_a_higher_layer():
    layers = PROJECT["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {name: place for place, layer in enumerate(layers) for name in layer.split(" | ")}
    named = [
        (file.parts[0], match[1])
        for file, tree in TREES.items()
        for text in strings(tree)
        if len(file.parts) > 1 and (match := re.match(r"deadpan\.(\w+)\.", text))
    ]
    assert named and [pair for pair in named if depth[pair[1]] < depth[pair[0]]] == []


def test_only_the_command_knows_its_flags():
    texts = [t for file, tree in TREES.items() if file.parts[0] != "cli" for t in strings(tree)]
    assert [text for text in texts if re.search(r"(?<![\w-])--[a-z]{2}", text)] == []
    settings = {name for text in texts for name in re.findall(r"`(\w+)`", text)}
    only_in_python = {"batch_size", "local_files_only", "revision", "model", "ocr"}
    commands_and_columns = {"train", "export", "label", "round"}
    assert settings - only_in_python - commands_and_columns == FLAGS.keys()
    assert set(FLAGS.values()) <= set(flags_of(typer.main.get_command(build_app())))


def test_every_command_that_reads_a_table_or_subtitles_takes_an_encoding():
    commands = [typer.main.get_command(build_app())]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
    flags = {c.name: {flag for each in c.params for flag in each.opts} for c in commands}
    reading = {name for name, own in flags.items() if own & {"--sheet", "--subtitles"}}
    assert "scan" in reading and [n for n in reading if "--encoding" not in flags[n]] == []


def test_every_import_is_declared():
    imported = set()
    for node in (node for tree in TREES.values() for node in ast.walk(tree)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [n.name for n in node.names]
            )
            imported |= {name.partition(".")[0] for name in names}
    declared = {name for r in requirements(PROJECT["project"]) for name in re.findall(r"[\w-]+", r)}
    declared = {name.replace("_", "-") for name in declared}
    providers = packages_distributions()
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names - {"deadpan"}
        if not declared & {name.lower().replace("_", "-") for name in providers[module]}
    ]
    assert undeclared == []


def test_the_version_is_given_alike():
    assert PROJECT["project"]["version"] == deadpan.__version__
    assert f"## {deadpan.__version__}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_no_two_classes_share_a_name():
    # A schema is the JSON form of the class whose name it has.
    trees = [tree for file, tree in TREES.items() if file.name != "schemas.py"]
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []

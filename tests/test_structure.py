"""Rules about the source as a whole, which import-linter cannot see."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
import typer

import deadpan
from deadpan import moved
from deadpan.cli.main import build_app
from deadpan.cli.wording import FLAGS
from tests.compatibility.interface import _commands

SOURCE = Path(deadpan.__file__).parent
ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TREES = {f.relative_to(SOURCE): ast.parse(f.read_bytes()) for f in SOURCE.rglob("*.py")}


def strings(tree):
    """Every string but the docstrings."""
    bare = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in bare)
    return [node.value for node in constants if isinstance(node.value, str)]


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
    only_in_python = {"batch_size", "local_files_only", "revision", "model"}
    commands_and_columns = {"train", "export", "label", "round"}
    assert settings - only_in_python - commands_and_columns == FLAGS.keys()
    offered = {
        line.split()[-1] for line in _commands(typer.main.get_command(build_app()), "") if line
    }
    assert set(FLAGS.values()) <= offered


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


def test_the_slim_package_is_the_same_release_with_fewer_requirements():
    slim = tomllib.loads((ROOT / "slim" / "pyproject.toml").read_text())["project"]
    assert slim["version"] == PROJECT["project"]["version"] == deadpan.__version__
    assert requirements(slim) < requirements(PROJECT["project"])


def test_a_moved_module_keeps_its_old_path():
    for old, new in moved._MOVED.items():
        sys.modules.pop(f"deadpan.{old}", None)
        with pytest.warns(DeprecationWarning, match=f"is now deadpan.{new}"):
            __import__(f"deadpan.{old}")
        assert sys.modules[f"deadpan.{old}"] is sys.modules[f"deadpan.{new}"]

"""The rules of docs/architecture.md that `lint-imports` cannot see."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [*ROOT.glob("causaltoolkit/**/*.py"), *ROOT.glob("plugins/causaltoolkit_methods/**/*.py")]


def nodes(paths, kind):
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in paths)
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_modules_or_classes_share_a_name():
    assert not repeated(path.stem for path in SOURCES if not path.stem.startswith("__"))
    assert not repeated(node.name for node in nodes(SOURCES, ast.ClassDef))


def test_the_report_reads_no_private_member_of_another_object():
    members = nodes(ROOT.glob("causaltoolkit/report/*.py"), ast.Attribute)
    private = [ast.unparse(node) for node in members if node.attr.startswith("_")]
    assert private and all(member.startswith("self.") for member in private)

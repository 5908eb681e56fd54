"""Imports run one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "svml_theory"
LAYERS = [
    {"_cli"},
    {"_figures", "experiments"},
    {"_clustering"},
    {"_estimators"},
    {"models", "_solver", "adapters"},
    {"_sphere"},
    {"_solution"},
    {"_certificate"},
    {"_instance", "_expansion"},
    {"_kernels", "geometry", "ranks", "_files", "_synthetic"},
    {"_validation", "_threads"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imported(path):
    """The top-level parts of the package that a file imports."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == len(path.relative_to(PACKAGE).parts):
            yield from [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]


@pytest.mark.parametrize(
    "part", sorted({p.stem for p in PACKAGE.iterdir()} - {"__init__", "__pycache__", "py"})
)
def test_a_part_imports_only_from_below(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]
    assert [name for path in paths for name in imported(path) if DEPTH[name] <= DEPTH[part]] == []

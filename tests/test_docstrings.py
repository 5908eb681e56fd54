"""The examples in the docstrings run, and every public class that a user builds has one."""

import doctest
import inspect
import pkgutil
from importlib import import_module

import pytest

import svml_theory

MODULES = [found.name for found in pkgutil.walk_packages(svml_theory.__path__, "svml_theory.")]
PUBLIC = [getattr(svml_theory, name) for name in svml_theory.__all__]
# A result is shown by the example of the function that returns it.
RESULTS = {"Band", "Projection", "Quality", "Risk"}


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testmod(import_module(name)).failed == 0


def test_every_public_class_has_an_example():
    classes = [item for item in PUBLIC if inspect.isclass(item) and not issubclass(item, Warning)]
    assert {item.__name__ for item in classes if ">>>" not in item.__doc__} <= RESULTS

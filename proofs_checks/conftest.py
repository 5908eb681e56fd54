"""`pytest --pyargs proofs_checks` reads no pytest.ini, so it learns of the plugin only here."""

import pytest

PLUGIN = f"{__package__}.plugin"


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.import_plugin(PLUGIN)


def pytest_configure(config: pytest.Config) -> None:
    # The process that would write the verdicts collects nothing, and so never gets here.
    if hasattr(config, "workerinput") and config.option.pyargs and PLUGIN not in config.option.plugins:
        raise pytest.UsageError(f"with --pyargs and xdist, add -p {PLUGIN}, or there will be no verdicts")

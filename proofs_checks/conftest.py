"""`pytest --pyargs proofs_checks` reads no pytest.ini, so it learns of the plugin only here."""

import pytest

PLUGIN = f"{__package__}.plugin"


def pytest_configure(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin(PLUGIN):
        return
    if hasattr(config, "workerinput"):  # the process that would write the verdicts never gets here
        raise pytest.UsageError(f"with --pyargs and xdist, add -p {PLUGIN}, or there will be no verdicts")
    config.pluginmanager.import_plugin(PLUGIN)

import pytest

from svml_theory._files import Dialect, Table


@pytest.fixture
def read(tmp_path):
    def names_and_numbers(content, wanted=(), unwanted=(), name="points", **dialect):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = Table(tmp_path / name, Dialect(**dialect))
        chosen = table.choose(wanted, unwanted)
        return [table.names[j] for j in chosen], table.numbers(chosen).tolist()

    return names_and_numbers

import json

import pytest

from deadpan.cli.main import main
from deadpan.io.tables import write_table


@pytest.fixture
def summarise(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(rows, *flags, name="scored.csv", status=0):
        if rows:
            write_table(name, list(rows[0]), rows)
        assert main(["summarise", name, "--json", *flags]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return run

import os
import subprocess
import sys


def test_text_that_the_locale_cannot_write_is_escaped(tmp_path):
    table = tmp_path / "lines.csv"
    table.write_text("text,label,speaker\nOh good,1,Zoë\nFine,0,Bo\n", encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-m", "deadpan", "data", "stats", table],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0 and rb"zo\xeb" in done.stdout.lower().replace(b"\\xcb", b"\\xeb")

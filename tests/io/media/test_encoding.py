import pytest

from deadpan import InputError
from deadpan.io.encoding import open_text

WESTERN = "Zoë said “lovely” – it’s 5 €\n"


def reread(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with open_text(tmp_path / "file") as file:
        return file.read()


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_encoding_gives_the_same_text(tmp_path, encoding):
    assert reread(tmp_path, WESTERN.encode(encoding)) == WESTERN


def test_the_only_accent_may_be_on_the_last_line(tmp_path):
    text = "plain\n" * 50_000 + "café"
    assert reread(tmp_path, text.encode("cp1252")) == text


def test_a_pasted_windows_byte_does_not_spoil_utf8(tmp_path):
    assert reread(tmp_path, WESTERN.encode() + b"it\x92s") == WESTERN + "it’s"


def test_another_script_is_not_read_as_western(tmp_path):
    text = "Какой чудесный день, опять идёт дождь и поезд снова опаздывает на целый час.\n" * 5
    assert reread(tmp_path, text.encode("cp1251")) == text


def test_binary_and_absent_files_are_named(tmp_path):
    with pytest.raises(InputError, match="file is not a text file"):
        reread(tmp_path, bytes(range(256)) * 4)
    with pytest.raises(InputError, match="gone: no such file"):
        open_text(tmp_path / "gone").__enter__()

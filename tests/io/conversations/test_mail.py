import gzip
import mailbox
import tracemalloc
from email.message import EmailMessage

import pytest

from deadpan.io.tables import read_table
from tests.support.judged import judged, scored

OWN = ["Oh good, the café is shut", "From now on, I’m walking", "Świetnie, znów pada"]
QUOTE = "On Mon, 4 Mar 2024 at 17:02, Bo <bo@example.org> wrote:\n> What a treat"


def mail(number, **headers):
    message = EmailMessage()
    given = {
        "From": "Zoë Lee <zoe@example.org>",
        "Subject": "Re: AW: Café",
        "Message-ID": f"<{number}@a>",
    }
    for name, value in (given | {"Date": "Tue, 05 Mar 2024 09:00:00 +0100"} | headers).items():
        message[name] = value
    return message


def mails():
    plain, rich, both = mail(0), mail(1, **{"In-Reply-To": "<0@a>"}), mail(2)
    plain.set_content(f"{OWN[0]}\n\n{QUOTE}\n", charset="iso-8859-1", cte="quoted-printable")
    rich.set_content(f"<p>{OWN[1]}</p><blockquote>What a treat</blockquote>", "html", cte="base64")
    both.set_content(f"{OWN[2]}\n\n-- \nZoë", charset="iso-8859-2")
    both.add_alternative("<p>Another text</p>", subtype="html")
    both.add_attachment("An attached text")
    both.add_attachment(plain)
    away = mail(3, **{"Auto-Submitted": "auto-replied"})
    away.set_content("I am out of the office")
    return [plain, rich, both, away]


@pytest.fixture
def mbox(tmp_path):
    box = mailbox.mbox(tmp_path / "Inbox")
    for message in mails():
        box.add(message)
    box.close()
    return tmp_path / "Inbox"


def test_every_store_of_mail_gives_the_writers_words(tmp_path, mbox):
    (tmp_path / "a.mbox.gz").write_bytes(gzip.compress(mbox.read_bytes().replace(b"\n", b"\r\n")))
    (tmp_path / "saved").mkdir()
    for number, message in enumerate(mails()):
        (tmp_path / "saved" / f"{number}.eml").write_bytes(bytes(message))
        mailbox.Maildir(tmp_path / "maildir").add(message)
    for store in ("Inbox", "a.mbox.gz", "saved", "saved/*.eml", "maildir"):
        assert sorted(judged(tmp_path / store)) == sorted((text, ()) for text in OWN)


def test_a_mail_has_its_writer_time_and_thread_and_answers_its_parent(mbox):
    _, (first, *_), counts = scored(mbox)
    heading = [first[name] for name in ("writer", "time", "thread", "address", "sarcasm_text")]
    assert heading == ["Zoë Lee", "2024-03-05T09:00:00+01:00", "Café", "zoe@example.org", OWN[0]]
    assert first["text"] == f"{OWN[0]}\n\n{QUOTE}" and counts.notices == 1
    assert [context for _, context in judged(mbox, thread=True)] == [(), (OWN[0],), ()]


def test_a_damaged_mail_gets_its_error_and_the_rest_go_on(mbox):
    start = b"From a Tue Mar  5 09:00:00 2024\n"
    damaged = [
        b"\x00\x01 no header at all\n\n",
        b"From: a@b\nContent-Type: text/plain; charset=klingon\n\nhi\n\n",
        b"From: a@b\nContent-Transfer-Encoding: base64\n\naGVsb\n\n",
        b"From: a@b\nContent-Type: multipart/mixed; boundary=x\n\nno parts\n\n",
    ]
    odd = b'From: =?x?Q?a?= "<\nDate: soon\nSubject: caf\xe9\n\n>From me: fine\n\n'
    mbox.write_bytes(b"".join(start + each for each in [*damaged, odd]) + mbox.read_bytes())
    _, rows, _ = scored(mbox)
    assert ["is damaged" in (row["sarcasm_error"] or "") for row in rows] == [True] * 4 + [
        False
    ] * 4
    assert [rows[4][name] for name in ("subject", "text")] == ["café", "From me: fine"]


def test_a_mailbox_is_not_held_in_memory(tmp_path):
    one = b"From a Tue Mar  5 09:00:00 2024\nFrom: a@b\n\n" + b"so " * 1500 + b"\n\n"
    (tmp_path / "a.mbox").write_bytes(one * 1500)
    read_table(tmp_path / "a.mbox")  # its imports are not counted
    tracemalloc.start()
    try:
        assert read_table(tmp_path / "a.mbox").count() == 1500
        assert tracemalloc.get_traced_memory()[1] < len(one) * 1500 / 4
    finally:
        tracemalloc.stop()

"""Takes quoted lines, earlier mail and the signature out of a reply."""

import re

from deadpan.io.own_words.markup import QUOTED
from deadpan.io.prose import ends_sentence

_QUOTED_LINE = re.compile(r" {0,3}>(?:[>\s]*$|>*\s|>*(?![DPO3]\b|[_o.]<)[\w\"“'‘*\[@#])")
_WROTE = (
    "wrote|writes|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev|napisał|pisze|napsal|"
    "kirjoitti|yazdı|menulis|írta|написал|пишет|写道"
)
_ATTRIBUTION = re.compile(rf"(?:{_WROTE}|@[\w.-]+ ?>)[^:\n]{{0,120}}[:：]\s*$", re.IGNORECASE)
_WHO_OR_WHEN = re.compile(r"\w@\w|\d:\d\d|\d[/.-]\d\d?[/.-]\d")
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den|Dne|W dniu) .*\d")
_FROM = "From|Von|De|Da|Van|Fra|Från|Od|От|发件人|差出人"
_SENT = (
    "Sent|Date|To|Subject|Gesendet|Datum|An|Envoyé|Enviado(?: el)?|Enviada em|Fecha|Inviato|Data|"
    "Verzonden|Sendt|Skickat|Wysłano|Отправлено|发送时间|送信日時"
)
# All that follows one of these is someone else's. Some tools save a mail on one line.
_EARLIER_MAIL = re.compile(
    r"-- ?(?:Original Message|Forwarded (?:message|by)|Reply above this line|Ursprüngliche Nachr|"
    r"Weitergeleitete Nachr|Message (?:d'origine|transféré)|Mensaje (?:original|reenviado)|"
    r"Messaggio originale|Oorspronkelijk bericht|Mensagem original)|^Begin forwarded message:|"
    rf"^\**(?:{_FROM}) ?[:：].*\n+\**(?:{_SENT}) ?[:：].*(?:\n|\d|@)|^##- .* -##$|"
    r"\bOn (?:\w+, )?[^\n<>]{6,90}<[^\s<>]{3,90}> wrote: +\S",
    re.IGNORECASE | re.MULTILINE,
)
_SIGNATURE_MARK = re.compile(r"--\s+")
_SIGN_OFF = re.compile(
    r"(?:(?:(?:with )?(?:best|kind|kindest|warm|warmest) )?regards|best(?: wishes)?|all the best|"
    r"(?:yours )?(?:sincerely|faithfully|truly)|(?:many )?thanks(?: (?:and|&) regards)?|thank you|"
    r"cheers|(?:mit )?(?:freundlichen?|viele|beste|liebe) grü(?:ß|ss)en?|(?:bien )?cordialement|"
    r"saludos|un saludo|atentamente|cordiali saluti|met vriendelijke groet(?:en)?|atenciosamente)"
    r"[,.!]?",
    re.IGNORECASE,
)
_FOOTER = re.compile(
    r"(?:Sent (?:from|via) (?:my |Mail|Outlook|Yahoo|the )|Get Outlook for|Envoyé de mon|"
    r"Enviado d(?:esde mi|o meu)|Von meinem \w+ gesendet)(?:\S+ ?){0,5}+$|"
    r"(?i:\W*(?:confidentiality notice|disclaimer: this|(?:this|the information .{0,30}this) "
    r"(?:e-?mail|message|communication).{0,120}(?:confidential|privileged).{0,400}"
    r"(?:recipient|addressee|intended)))"
)
_MOST_SIGNATURE_LINES, _MOST_SIGNATURE_WORDS = 10, 9


def latest_reply(text: str) -> str:
    """The writer's own lines; none, if the text only passes on another's."""
    if "\n" not in text and "--" not in text and "wrote:" not in text:
        return text
    cut = _EARLIER_MAIL.search(text)
    lines = (text[: cut.start()].rstrip("-_ \n") if cut else text).split("\n")
    own, is_mail = _unquoted(lines)
    if not (cut or is_mail or any(map(str.strip, own))):
        return text  # on some sites a post of such lines alone is the writer's own story
    own = _unsigned(own)
    return text if own == lines and not cut else re.sub(r"\n{3,}", "\n\n", "\n".join(own))


def _unquoted(lines: list[str]) -> tuple[list[str], bool]:
    """The lines that are not quoted, and whether one said whom it quotes."""
    own: list[str] = []
    is_mail = False
    for place, line in enumerate(lines):
        if _QUOTED_LINE.match(line):
            continue
        if len(line) > 300 or not _ATTRIBUTION.search(line):
            own.append(line)
            continue
        wrapped = bool(own and _OPENS_ATTRIBUTION.match(own[-1])) and not (
            _OPENS_ATTRIBUTION.match(line)
        )
        whole = f"{own[-1]} {line}" if wrapped else line
        below = next((later for later in lines[place + 1 : place + 5] if later.strip(" ")), "")
        is_marked = below == QUOTED or bool(_QUOTED_LINE.match(below))
        if not _WHO_OR_WHEN.search(whole) and not (is_marked and len(whole.split()) < 12):
            own.append(line)
            continue
        own, is_mail = own[: len(own) - wrapped], True
        if not is_marked:  # nothing shows where the earlier mail ends
            break
    return own, is_mail


def _unsigned(lines: list[str]) -> list[str]:
    filled = [place for place, line in enumerate(lines) if line.strip()]
    ends = (
        p
        for p in filled[1:]
        if _SIGNATURE_MARK.fullmatch(lines[p]) or _FOOTER.match(lines[p].strip())
    )
    end = next(ends, len(lines))
    filled = [place for place in filled if place < end]
    # Upwards through lines that could be a name or an address, to the words that take leave.
    below = ""
    for place in reversed(filled[1:][-_MOST_SIGNATURE_LINES:]):
        line = lines[place].strip()
        if (
            below[:1].isupper()
            and not ends_sentence(below)
            and (_SIGN_OFF.fullmatch(line) or line == "--")
        ):
            end = place
        elif len(line.split()) > _MOST_SIGNATURE_WORDS or line.endswith(("!", "?")):
            break
        below = line if sum(word.islower() for word in line.split()) < 2 else ""
    return lines[:end]

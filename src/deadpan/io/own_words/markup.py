"""HTML, Markdown, forums' BBCode, the markup of Slack, Discord and Jira, and terminal codes."""

import html
import re

QUOTED = "\x1e"  # stands where a quotation or code was taken out

_TERMINAL_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()][0-9A-Z]"
)
_BLOCKS = "p|div|li|tr|h[1-6]|ul|ol|dl|dt|dd|table|section|article|header|footer|center|hr|pre"
_TAGS = (
    f"{_BLOCKS}|a|b|i|u|s|q|br|em|strong|span|font|img|code|tt|del|ins|strike|sub|sup|small|big|"
    r"mark|cite|abbr|at|emoji|attachment|figure|figcaption|aside|blockquote|td|th|thead|tbody|col|"
    r"colgroup|html|head|body|title|meta|link|style|script|xml|wbr|details|summary|[a-z]:\w+"
)
# Only real tags count, so that <3, "a <b and c> d" and <sarcasm> stay the writer's.
_TAG = rf"(?:/?(?:{_TAGS})(?:\s*/?>|\s+[\w:-]+\s*=[^<>]*>)|!--|!doctype|!\[|\?xml)"
_IS_HTML = re.compile(rf"<(?=/(?![sq]>)|br|hr|p>|li>|!doctype|\w+\s+[\w:-]+\s*=){_TAG}", re.I)
_NOT_A_TAG = re.compile(rf"<(?!{_TAG})", re.IGNORECASE)
_BREAKS_LINES = re.compile(rf"<(?:br|{_BLOCKS})\b", re.IGNORECASE)
_UNSEEN = "head, style, script, xml, [style*='display:none'], [style*='display: none']"
_NOT_OWN = (
    "blockquote, aside.quote, span.quote, .quote-inline, .gmail_quote, .yahoo_quoted, pre code"
    ", .moz-cite-prefix, .gmail_signature, .moz-signature, #Signature, #ms-outlook-mobile-signature"
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z]{2,8});", re.IGNORECASE)

_FENCED = re.compile(
    r"```.*?```|^~~~\w*\n.*?\n~~~$|\{(code|noformat|quote)(?::[^{}]{0,80})?\}(?:.*?\{\1\}|.*)",
    re.DOTALL | re.MULTILINE,
)
_FORUM_BLOCK = re.compile(r"\[(/?)(?:quote|code)(?:[= ][^\[\]]*)?\]", re.IGNORECASE)
_LINK = r"(?:https?://|mailto:|www\.|[/#])"
_INLINE = [
    (mark, re.compile(pattern, re.IGNORECASE), replacement)
    for mark, pattern, replacement in (
        ("![", r"!\[[^\[\]]*\]\([^\s()]*\)", ""),
        ("](", rf"\[([^\[\]]+)\]\({_LINK}(?:[^\s()]|\([^\s()]*\))*(?: \"[^\"\n]*\")?\)", r"\1"),
        ("[/", r"\[/?(?:[biu]|url|color|size|font|spoiler)(?:=[^\[\]]*)?\]", ""),
        ("<", r"<(?:https?://|mailto:)[^\s<>|]*\|([^<>]+)>", r"\1"),
        ("<", r"<(https?://[^\s<>]*)>", r"\1"),
        ("<", r"<([@#])[!&]?(?:\w+\|)?([\w.-]+)>", r"\1\2"),
        ("<!", r"<!(?:subteam\^\w+\|@?)?(\w[\w-]*)(?:\|[^<>]*)?>", r"@\1"),
        ("<", r"<a?(:\w+:)\d+>", r"\1"),
        ("!<", r">!([^<>\n]+)!<", r"\1"),
        # *sigh* and ~~struck words~~ keep their marks, since those are part of what is said.
        ("**", r"(?<![\w*])(\*\*\*?)(?=[^\s*/])([^*\n]+)(?<=\S)\1(?![\w*])", r"\2"),
        ("_", r"(?<![^\s(\"])(__?)(?=[^\W_])([^_\n]+)(?<=\S)\1(?!\w)", r"\2"),
        ("`", r"(?<![\w`])`(?=\S)([^`\n]+)(?<=\S)`(?![\w`])", r"\1"),
        ("# ", r"(?m)^#{2,6} +|^# +(?=.*\n\n)", ""),
        ("\\", r"(?<!\\)\\([*\[\]#>~]|_(?=\w))", r"\1"),
    )
]


def as_plain_text(text: str) -> str:
    """Without HTML, terminal codes, and blocks of code or quotation."""
    if "\x1b" in text or "\x9b" in text:
        text = _TERMINAL_CODE.sub("", text)
    if "```" in text or "{" in text or "~~~" in text:
        text = _FENCED.sub(QUOTED, text)
    if "[/" in text:
        text = _without_forum_blocks(text)
    if is_html(text):
        return html_as_text(text)
    return _ENTITY.sub(_character, text) if "&" in text else text


def is_html(text: str) -> bool:
    return "<" in text and bool(_IS_HTML.search(text))


def html_as_text(text: str) -> str:
    """With a `QUOTED` in place of each quotation, block of code and signature."""
    from markupever import parse
    from markupever.dom import Ordering

    if _BREAKS_LINES.search(text) and not re.search("<pre|pre-wrap|\n\n[^<\n ]", text):
        text = " ".join(text.split())  # its own line breaks mean nothing
    page = parse(_NOT_A_TAG.sub("&lt;", text).encode(errors="replace"), "html").root()
    for selector, mark in ((_UNSEEN, ""), (_NOT_OWN, f"\n{QUOTED}\n"), ("br", "\n")):
        for node in list(page.select(selector)):
            node.create_text(mark, ordering=Ordering.AFTER)
            node.detach()
    for node in list(page.select(_BLOCKS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").replace("|", ","))):
        node.create_text("\x1d", ordering=Ordering.BEFORE)
        node.create_text("\x1d", ordering=Ordering.AFTER)
    for node in list(page.select("td, th")):
        node.create_text(" ", ordering=Ordering.AFTER)
    plain = re.sub("\x1d[\x1d ]*", "\n", page.text().replace("\xa0", " "))
    lines = (" ".join(filter(None, line.split(" "))) for line in plain.split("\n"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def without_inline_marks(text: str) -> str:
    for mark, pattern, replacement in _INLINE:
        if mark in text:
            text = pattern.sub(replacement, text)
    return text.replace(QUOTED, "")


def _character(entity: re.Match[str]) -> str:
    found = html.unescape(entity[0])
    return found.replace("\u200b", "") if len(found) == 1 else entity[0]


def _without_forum_blocks(text: str) -> str:
    """A quotation may hold another. One that is never closed is left alone."""
    kept, starts = [], []
    end = 0
    for tag in _FORUM_BLOCK.finditer(text):
        kept.append(text[end : tag.end()])
        end = tag.end()
        if not tag[1]:
            kept[-1:] = [kept[-1].removesuffix(tag[0]), tag[0]]
            starts.append(len(kept) - 1)
        elif starts:
            kept[starts.pop() :] = [QUOTED]
    return "".join([*kept, text[end:]])

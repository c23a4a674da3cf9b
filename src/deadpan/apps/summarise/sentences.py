"""A summary in plain words: its answer, and what a reader must know to use the figures."""

from collections import Counter

from deadpan.apps.summarise.summary import Group, Summary

_NAMED_THEMES = 2


def headline(summary: Summary) -> list[str]:
    """Three sentences: how much sarcasm there is, how people feel, and about what."""
    return [_sarcasm(summary), _feeling(summary.whole), _themes(summary)]


def _sarcasm(summary: Summary) -> str:
    whole, (share, low, high, _) = summary.whole, summary.whole.estimate
    if whole.checked:
        said = (
            f"About {share:.0%} of the {whole.rows:,} rows are sarcastic ({low:.0%} to {high:.0%})"
        )
    else:
        said = (
            f"The detector finds sarcasm in {whole.flagged:,} of {whole.rows:,} rows ({share:.0%})"
        )
    groups = summary.by(summary.plain) if summary.plain else []
    top = max(groups, key=lambda group: group.estimate.low, default=whole)
    if top.estimate.low > share:
        said += f", and it is most common in “{top.name[:60]}” ({top.estimate.share:.0%})"
    return f"{said}."


def _feeling(whole: Group) -> str:
    few = {0: "no sarcastic row reads as praise", 1: "1 row reads as praise but is not meant so"}
    many = f"{whole.false_praise:,} rows read as praise but are not meant so"
    praise = few.get(whole.false_praise, many)
    if not whole.sentiments:
        return f"{praise[0].upper()}{praise[1:]}."
    shares = (
        "{negative:.0%} of the rows are negative, {neutral:.0%} neutral and {positive:.0%} positive"
    )
    return f"With sarcasm undone, {shares.format_map(whole.sentiments)}; {praise}."


def _themes(summary: Summary) -> str:
    unhappy = "sarcastic and negative rows" if summary.whole.sentiments else "sarcastic rows"
    if not summary.themes.found:
        return f"No themes were found in the {unhappy}."
    named = []
    for theme in summary.themes.found[:_NAMED_THEMES]:
        trend = summary.trend_of(theme)
        moving = f", {trend}" if trend in ("rising", "falling") else ""
        named.append(f"“{theme.name}” ({theme.rows:,} rows{moving})")
    return f"The {unhappy} are most often about {' and '.join(named)}."


def caveats(summary: Summary) -> list[str]:
    whole, tally, ratings = summary.whole, summary.tally, summary.ratings
    methods = Counter(group.estimate.method for group in summary.groups)
    languages = ", ".join(f"{code} {count:,}" for code, count in tally.unserved.most_common(6))
    failed = tally.unscored - tally.unserved.total()
    notes = {
        f"Shares of sarcasm are corrected by {whole.checked:,} checked rows of a random draw. "
        "Intervals are of 95%.": whole.checked,
        "Shares are uncorrected: they count the detector's flags, its errors included, and the 95% "
        "intervals leave those errors out. Label a random draw to correct them.": not whole.checked,
        f"Labels that overrule their rows but correct no share, because they are not known to be a "
        f"random draw: {summary.checked.others:,}.": summary.checked.others,
        f"Groups with too few checked rows of their own (*): {methods['borrowed']:,}. Their shares "
        "assume that the detector errs alike in every group.": methods["borrowed"],
        f"Groups with no checked row, whose shares only count flags (†): {methods['flagged']:,}.": (
            whole.checked and methods["flagged"]
        ),
        f"Rows left out because no detector at hand serves their language: "
        f"{tally.unserved.total():,} ({languages}).": languages,
        f"Rows left out for having no verdict: {failed:,}.": failed,
        f"Rows counted although their verdict has a warning: {tally.doubtful:,}.": tally.doubtful,
        f"Values of {ratings and ratings.column} left out for lying off its scale: "
        f"{tally.off_scale:,}.": tally.off_scale,
    }
    return [note for note, applies in notes.items() if applies]


def interval(group: Group, summary: Summary) -> str:
    """With the mark of the caveat that applies to it."""
    _, low, high, method = group.estimate
    mark = {"borrowed": "*", "flagged": "†"}.get(method, "") if summary.whole.checked else ""
    return f"{low:.1%} to {high:.1%}{mark}"

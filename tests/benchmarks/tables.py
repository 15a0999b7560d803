"""Print results as Markdown tables, and put them into the manual."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs"
COSTS = "Seconds", "Peak MB"
settings = {"write": False}


def report(family, task, results):
    """One row of a family's table. The first result is skemb's, and the fastest other its peer.

    A result has its "Seconds" and perhaps its "Peak MB". All its other items are its quality.
    """
    (_, ours), *peers = results.items()
    peers.sort(key=lambda peer: peer[1]["Seconds"])
    ratios = [f"{name} {ratio(peer['Seconds'] / ours['Seconds'])}" for name, peer in peers]
    shown = [ours, *(peer for _, peer in peers[:1])]
    qualities = dict.fromkeys(name for result in shown for name in result if name not in COSTS)

    def side_by_side(name):
        return " / ".join(_cell(result[name]) for result in shown if name in result)

    row = {
        "Time": duration(ours["Seconds"]),
        "The peers take": "; ".join(ratios),
        "Peak MB": side_by_side("Peak MB"),
        "Quality": "; ".join(f"{name} {side_by_side(name)}" for name in qualities),
    }
    print_table(family, {task: row})


def ratio(value):
    return f"{value:.1f}x" if value >= 0.1 else f"{value:.2f}x"


def duration(seconds):
    unit, size = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= pair[1])
    return f"{_cell(seconds / (size or 1e-6))} {unit}"


def print_table(title, rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    header = _line(title, columns)
    lines = [_line(name, (_cell(row.get(c, "")) for c in columns)) for name, row in rows.items()]
    print("", header, "|---" * (1 + len(columns)) + "|", *lines, sep="\n", flush=True)
    if settings["write"]:
        for page in MANUAL.glob("*.md"):
            page.write_text(with_rows(page.read_text("utf-8"), header, lines), "utf-8")


def with_rows(text, header, lines):
    """In the table with this header, each line replaces the row of its name, or is added."""

    def updated(table):
        rows = {line.split(" | ")[0]: line for line in [*table[2].splitlines(), *lines]}
        return table[1] + "".join(f"{line}\n" for line in rows.values())

    return re.sub(rf"(?m)^({re.escape(header)}\n.*\n)((?:\|.*\n)*)", updated, text)


def _line(name, cells):
    return f"| {name} | {' | '.join(cells)} |"


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value

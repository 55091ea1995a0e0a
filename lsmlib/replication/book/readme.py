"""Rewrite the README's verdicts from the stored results, for ``make verdicts``."""

from pathlib import Path

from lsmlib.replication.book.passages import headline

START, END = "<!-- make verdicts writes from here -->", "<!-- to here -->"


def with_verdicts(readme: str) -> str:
    """Return the README's text with the current verdicts between its two marks."""
    before, after = readme[: readme.index(START)], readme[readme.index(END) :]
    return f"{before}{START}\n{headline('chapters/')}\n{after}"


if __name__ == "__main__":
    path = Path("README.md")
    path.write_text(with_verdicts(path.read_text("utf-8")), "utf-8")

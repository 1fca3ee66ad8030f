"""What the commands share as they go through files: progress, JSON lines, the summary and the exit status."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from faceveil.cli.options import printable, say
from faceveil.photos.batch import CLUTTER, Outcome, Source, process
from faceveil.reports.cards import Card
from faceveil.reports.page import Report

_INTERRUPTED = 130


class _Tally:
    """Counts outcomes, and remembers the pictures that were left out."""

    def __init__(self, success: str) -> None:
        self.success = success
        self.counts: Counter[str] = Counter()
        self.left_out: list[str] = []

    def add(self, outcome: Outcome) -> None:
        if outcome.reason == CLUTTER:
            self.counts["clutter"] += 1
        elif outcome.status == "skipped" and outcome.fields.get("faces"):
            self.counts["earlier"] += 1
        else:
            self.counts[outcome.status] += 1
            if outcome.status != self.success:
                self.left_out.append(f"  {outcome.path}: {_cause(outcome)}")

    @property
    def done(self) -> int:
        return self.counts[self.success] + self.counts["earlier"]

    def headline(self) -> str:
        total = self.done + len(self.left_out)
        if not total:
            return "No pictures were found."
        labels = {
            "earlier": "of them in an earlier run",
            "no_face": "with no face found",
            "skipped": "skipped",
            "failed": "failed",
            "clutter": "other file(s) ignored",
        }
        details = ", ".join(f"{self.counts[key]} {label}" for key, label in labels.items() if self.counts[key])
        headline = f"{self.success.capitalize()} {self.done} of {total} photo{'s' * (total != 1)}"
        return f"{headline} ({details})." if details else f"{headline}."


def _cause(outcome: Outcome) -> str:
    return outcome.reason or "no face found"


def _show(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        reason = {"reason": outcome.reason} if outcome.reason else {}
        print(json.dumps({"path": str(outcome.path), "status": outcome.status, **outcome.fields, **reason}), flush=True)
    elif outcome.text:
        print(printable(f"{outcome.path}: {outcome.text}"), flush=True)


def run_files(
    sources: Sequence[Source],
    work: Callable[[Source], Outcome],
    success: str,
    *,
    as_json: bool = False,
    report: Report | None = None,
    conclusion: Callable[[], Sequence[str]] = tuple,
) -> None:
    """Run `work` on each picture and tell the user what happened.

    Args:
        sources: The files, from `gather`.
        work: Handles one picture. It runs in several threads, and a `FaceveilError` fails only that file.
        success: The status that `work` gives when all went well, such as "protected".
        as_json: Print one JSON object a file in place of text.
        report: Where the outcomes' cards go.
        conclusion: Called at the end for further lines of the summary.

    Raises:
        typer.Exit: With status 1 if a file failed or none had a face, and 130 after Ctrl-C.
    """
    tally, interrupted = _Tally(success), False
    console = Console(stderr=True, soft_wrap=True)
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=Console().is_terminal,  # Lines for a pipe must not be drawn above the bar.
    )
    try:
        with progress, closing(process(sources, work)) as outcomes:
            for outcome in progress.track(outcomes, len(sources), description="Photos"):
                tally.add(outcome)
                _show(outcome, as_json)
                if report and outcome.reason != CLUTTER:
                    report.add(outcome.card or Card(str(outcome.path), _cause(outcome), "warning"))
    except KeyboardInterrupt:
        interrupted = True

    summary = [tally.headline(), *conclusion()]
    if interrupted:
        left = len(sources) - tally.counts.total()
        summary.append(f"Interrupted with {left} file(s) to go; run the same command again to finish.")
    if tally.left_out:
        say(f"Not {success}:", *tally.left_out)
    say(*summary)
    if report:
        report.write(summary)
        say(f"Report: {report.path}")
    if interrupted or tally.counts["failed"] or not tally.done:
        raise typer.Exit(_INTERRUPTED if interrupted else 1)

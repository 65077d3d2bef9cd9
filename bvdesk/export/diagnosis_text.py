"""A diagnosis in words and tables: as JSON, as plain text, and as the body of a page."""

from collections.abc import Callable, Iterator
from html import escape
from typing import Any

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.diagnosed import METRIC_TITLES, Diagnosis
from bvdesk.export.sheets import Cell, Heading, Sheet
from bvdesk.export.table_formats import as_html, as_plain_text
from bvdesk.figures.wording import number, with_interval
from bvdesk.tables.wording import listed

FORMAT = 1
METHOD = (
    "Each learner is cross-validated on nested sets of about 11, 22, 45 and 90% of the rows, under the "
    "table's groups and time. The law c + a·N^−b carries its error on to all the rows, and to twice and "
    "four times as many. Its variance is a power law through the disagreement of disjoint sets at 22 and "
    "45%. The ceiling is the least bias² + noise of these learners and a few flexible ones; it bounds the "
    "noise from above, and is not the noise. Intervals are 95%."
)


def record(diagnosis: Diagnosis) -> dict[str, Any]:
    def plain(interval: Interval | None) -> dict[str, float] | None:
        return dict(vars(interval)) if interval else None

    return {
        "format": FORMAT,
        "rows": diagnosis.rows,
        "loss": diagnosis.loss,
        "warnings": all_warnings(diagnosis),
        "findings": [finding.to_data() for finding in diagnosis.findings],
        "baseline": plain(diagnosis.baseline),
        "baseline_metrics": dict(diagnosis.baseline_metrics),
        "noise_at_most": plain(diagnosis.noise_at_most),
        "learners": [
            {
                "learner": one.learner,
                "full_size": {"error": plain(one.error), "variance": plain(one.variance)},
                "bias2_at_least": one.bias2_at_least,
                "measured": [{"rows": point.rows, "error": plain(point.error)} for point in one.measured],
                "more_data": [
                    {"times": times, "error": plain(error)} for times, error in one.more_data.items()
                ],
                "metrics": dict(one.metrics),
            }
            for one in diagnosis.learners
        ],
        "best": list(diagnosis.best),
        "advice": [one.sentence for one in diagnosis.advice],
        "regions": [
            dict(one) | {"error": plain(one.error), "variance": plain(one.variance)}
            for one in diagnosis.regions
        ],
        "worst_rows": [dict(one) for one in diagnosis.worst_rows],
    }


def all_warnings(diagnosis: Diagnosis) -> list[str]:
    unfinished = (
        f"This diagnosis is only {diagnosis.share_done:.0%} done: its numbers are rough, and it has no "
        "advice yet."
    )
    return [unfinished] * (diagnosis.share_done < 1) + diagnosis.warnings


def answers(diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    """The questions that a practitioner asks, each with its answer."""
    best = next((one for one in diagnosis.learners if [one.learner] == diagnosis.best[:1]), None)
    if best is None or best.error is None:
        return
    rivals = diagnosis.best[1:]
    others = (
        f" Too close to tell from it: {'; '.join(rivals)}."
        if rivals
        else " It clearly errs least." * (len(diagnosis.learners) > 1)
    )
    yield "Which model?", f"{best.learner}.{others}"
    baseline = (
        f", against {number(diagnosis.baseline.value)} for the best constant" if diagnosis.baseline else ""
    )
    metrics = ", ".join(
        f"{METRIC_TITLES.get(name, name)} {number(value)}" for name, value in best.metrics.items()
    )
    error = f"With all {diagnosis.rows:,} rows its {diagnosis.loss_title} is {with_interval(best.error)}"
    yield "How good?", f"{error}{f' ({metrics})' * bool(metrics)}{baseline}."
    if ceiling := diagnosis.noise_at_most:
        true = (
            f" The true noise is {number(diagnosis.true_noise)}." if diagnosis.true_noise is not None else ""
        )
        bound = (
            f"With these inputs the noise is at most {with_interval(ceiling)}, in "
            f"{diagnosis.noise_loss_title}"
        )
        yield "How good could any be?", f"{bound}. A perfect model would err that much, or less.{true}"
    doubled, fourfold = best.more_data[2], best.more_data[4]
    if doubled and fourfold:
        yield (
            "With more data?",
            f"The forecast is {with_interval(doubled)} with twice the rows, and {with_interval(fourfold)} "
            "with four times.",
        )
    else:
        yield "With more data?", "It has no forecast; a warning says why."
    if diagnosis.share_done == 1:
        places = [
            f"where {one.where} ({one.rows:,} rows, error {number(one.error.value)}, mostly {one.cause})"
            for one in diagnosis.regions
        ]
        yield (
            "Where does it fail?",
            f"Most {listed(places)}." if places else "No region clearly errs more than the rest.",
        )


def sheets_of(diagnosis: Diagnosis) -> list[Sheet]:
    """The learners, with the warnings; then any regions and worst rows."""
    metrics = [name for name in METRIC_TITLES if any(name in one.metrics for one in diagnosis.learners)]
    headings = [
        Heading("learner", "learner", is_text=True),
        Heading("error", "error"),
        Heading("variance", "variance"),
    ]
    headings += [
        Heading("bias2_at_least", "bias² at least"),
        Heading("error_at_2", "with 2 × rows"),
        Heading("error_at_4", "with 4 × rows"),
    ]
    rows: list[list[Cell]] = [
        [
            one.learner,
            one.error,
            one.variance,
            one.bias2_at_least,
            *one.more_data.values(),
            *map(one.metrics.get, metrics),
        ]
        for one in diagnosis.learners
    ]
    rows.append(
        [
            "best constant",
            diagnosis.baseline,
            None,
            None,
            None,
            None,
            *map(diagnosis.baseline_metrics.get, metrics),
        ]
    )
    headings += [Heading(name, METRIC_TITLES[name]) for name in metrics]
    sheets = [Sheet("With all the rows", headings, rows, [diagnosis.setting], all_warnings(diagnosis))]
    cause = Heading("cause", "mostly", is_text=True)
    if diagnosis.regions:
        headings = [
            Heading("where", "where", is_text=True),
            Heading("rows", "rows"),
            Heading("error", "error"),
            Heading("variance", "variance"),
            cause,
        ]
        sheets.append(
            Sheet(
                "Where it fails",
                headings,
                [[one.where, one.rows, one.error, one.variance, one.cause] for one in diagnosis.regions],
            )
        )
    if diagnosis.worst_rows:
        headings = [Heading(name, name, is_text=True) for name in ("label", "observed", "predicted")]
        worst: list[list[Cell]] = [
            [one.label, one.observed, one.predicted, one.error, one.cause] for one in diagnosis.worst_rows
        ]
        sheets.append(Sheet("Worst rows", [*headings, Heading("loss", "error"), cause], worst))
    return sheets


def as_text(diagnosis: Diagnosis, spell: Callable[[str], str] = str) -> str:
    lines = [f"Warning: {warning}\n" for warning in all_warnings(diagnosis)[:1]]
    lines += [f"{question} {answer}" for question, answer in answers(diagnosis)]
    lines += ["", "Advice:"] * bool(diagnosis.advice) + [
        f"{at}. {one.sentence}" for at, one in enumerate(diagnosis.advice, 1)
    ]
    first, *others = sheets_of(diagnosis)
    tables = [f"{sheet.name}:\n{as_plain_text(sheet, spell).rstrip()}" for sheet in (*others, first)]
    return "\n\n".join([spell("\n".join(lines)), *tables]).lstrip()


def summary_html(diagnosis: Diagnosis, links_advice: bool = False) -> str:
    """What a manager reads. With `links_advice`, a piece that can be tried ends in a link to its position."""
    parts = [f"<p><b>{question}</b> {escape(answer)}</p>" for question, answer in answers(diagnosis)]
    items = [
        f"<li>{escape(one.sentence)}"
        + f' <a href="{at}">Add it</a>' * bool(links_advice and one.learner)
        + "</li>"
        for at, one in enumerate(diagnosis.advice)
    ]
    if items:
        parts.append(f"<p><b>What would help?</b></p><ol>{''.join(items)}</ol>")
    if warnings := all_warnings(diagnosis):
        more = f" ({len(warnings) - 1} more below.)" * (len(warnings) > 1)
        parts.insert(0, f"<p><b>Warning.</b> {escape(warnings[0])}{more}</p>")
    return "\n".join(parts)


def details_html(diagnosis: Diagnosis) -> str:
    parts = [
        f'<h3>{sheet.name}</h3><div class="scroll">{as_html(sheet)}</div>' for sheet in sheets_of(diagnosis)
    ]
    parts.append(f"<h3>Method</h3><p>{escape(diagnosis.setting)} {METHOD}</p>")
    if warnings := all_warnings(diagnosis):
        parts += ["<h3>Warnings</h3>", *(f"<p>{escape(warning)}</p>" for warning in warnings)]
    return "\n".join(parts)

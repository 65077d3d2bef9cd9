"""A diagnosis in words and tables: as JSON, as plain text, and as the body of a page."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import Any

from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.diagnosed import METRIC_TITLES, Chosen, Diagnosis, LearnerDiagnosis, OtherAnswer, as_data
from bvdesk.export.sheets import Cell, Heading, Sheet
from bvdesk.export.table_formats import as_html, as_plain_text
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.use_words import (
    about_finding,
    about_goal,
    about_new_case,
    about_stability,
    about_threshold,
    usual_goal,
)
from bvdesk.figures.wording import UNKNOWN, number
from bvdesk.tables.wording import listed

Switch = Callable[[Mapping[str, Any]], str]  # says how to make an answer the main one
FORMAT = 1
_DECISION_KEYS = {
    "positive",
    "miss_cost",
    "threshold",
    "recall",
    "precision",
    "cost",
    "constant_cost",
    "flips",
    "curve",
}
METHOD = (
    "Each learner's error comes from ten-fold cross-validation under the table's groups and time, so every "
    "row is tested. Its variance is the median of three estimates, from further fits on parts of the folds. "
    "Those also give its learning curve, which the law c + a·N^−b carries on to twice and four times the "
    "rows. The headline allows for the luck of picking the best. The ceiling is the least that any learner "
    "tried leaves unexplained; it bounds the noise from above, and is not the noise. Intervals are 95%."
)


def record(diagnosis: Diagnosis) -> dict[str, Any]:
    chosen = diagnosis.chosen
    return {
        "format": FORMAT,
        "rows": diagnosis.rows,
        "loss": diagnosis.loss,
        "warnings": all_warnings(diagnosis),
        "findings": [finding.to_data() for finding in diagnosis.findings],
        "table": {"rows": diagnosis.rows, "inputs": list(diagnosis.inputs), "target": diagnosis.target},
        "split": diagnosis.split,
        "other_answers": [one.model_dump() for one in diagnosis.other_answers],
        "headline": headline(diagnosis),
        "chosen": chosen and chosen.model_dump(include={"learner", "sweep_value", "error"}),
        "decision": diagnosis.decision and diagnosis.decision.model_dump(include=_DECISION_KEYS),
        "stability": {"instability": as_data(diagnosis.instability)},
        "baseline": as_data(diagnosis.baseline),
        "baseline_metrics": dict(diagnosis.baseline_metrics),
        "noise_at_most": as_data(diagnosis.noise_at_most),
        "learners": [
            {
                "learner": one.learner,
                "sweep_value": one.sweep_value,
                "learning_size": one.rows,
                "full_size": {"error": as_data(one.error), "variance": as_data(one.variance)},
                "bias2_at_least": one.bias2_at_least,
                "measured": [{"rows": point.rows, "error": as_data(point.error)} for point in one.measured],
                "more_data": [
                    {"times": times, "error": as_data(error)} for times, error in one.more_data.items()
                ],
                "metrics": dict(one.metrics),
                "cost": one.cost,
            }
            for one in diagnosis.learners
        ],
        "best": list(diagnosis.best),
        "advice": [one.sentence for one in diagnosis.advice],
        "regions": [
            dict(one) | {"error": as_data(one.error), "variance": as_data(one.variance)}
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


def first_doubts(diagnosis: Diagnosis) -> list[str]:
    """What must be read before the answer. Remarks need not be, nor what the headline says itself."""
    doubts = [
        one.message
        for one in diagnosis.findings
        if not one.is_handled and (one.code != "no_better" or one.cure)
    ]
    first = (all_warnings(diagnosis) if diagnosis.share_done < 1 else doubts)[:1]
    return list(
        dict.fromkeys([*first, *(one.message for one in diagnosis.findings if one.code == "heavy_tail")])
    )


def headline(diagnosis: Diagnosis) -> str:
    """The answer in one or two sentences, in the target's units."""
    claim, beside = headline_parts(diagnosis)
    return f"{claim}, against {beside}" if beside else claim.removesuffix(".") + "."


def headline_parts(diagnosis: Diagnosis) -> tuple[str, str]:
    """The claim, and the baseline that it stands against."""
    words, chosen = PlainWords(LOSSES[diagnosis.loss]), diagnosis.chosen
    if chosen is None:
        return _so_far(diagnosis, words), ""
    error, baseline = words.with_range(chosen.error, diagnosis.baseline), diagnosis.baseline
    article = "an" if words.noun[0] in "aeiou" else "a"
    claim = f"For {diagnosis.assumes}, " * bool(diagnosis.assumes)
    if diagnosis.decision and diagnosis.decision.leads:
        finding, beside = about_finding(diagnosis.decision, chosen)
        return claim + finding, beside
    claim += f"{chosen.learner} predicts {diagnosis.target} with {article} {words.noun} of {error}"
    if baseline is None:
        return claim, ""
    guessed = words.amount(baseline.value, words.digits(chosen.error, baseline))
    return claim, f"{guessed} for {diagnosis.guess}.{' That is no clear gain.' * (not chosen.beats_baseline)}"


def other_sentence(diagnosis: Diagnosis, other: OtherAnswer) -> str:
    words = PlainWords(LOSSES[diagnosis.loss])
    return f"For {other.assumes}, the {words.noun} is {words.with_range(other.error)}, with {other.learner}."


def as_keys(settings: Mapping[str, Any]) -> str:
    keys = (f"{key} to {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
    return f"set {' and '.join(keys)}"


def as_flags(settings: Mapping[str, Any]) -> str:
    values = (
        (key, one) for key, own in settings.items() for one in (own if isinstance(own, list) else [own])
    )
    return "add " + " ".join(f"--{key} {shlex.quote(value)}" for key, value in values)


def beside_headline(diagnosis: Diagnosis, switch: Switch = as_keys) -> list[str]:
    """The other answers, each with its keys, and what bvdesk chose."""
    lines = [
        f"{other_sentence(diagnosis, other)} To make that the main answer, {switch(other.settings)}."
        for other in diagnosis.other_answers
    ]
    return lines + [diagnosis.choice] * bool(diagnosis.choice)


def _so_far(diagnosis: Diagnosis, words: PlainWords) -> str:
    measured = [one for one in diagnosis.learners if one.error]
    if not measured:
        return (
            "No learner has been measured yet." if diagnosis.share_done < 1 else "No learner could be fitted."
        )
    least = min(measured, key=lambda one: one.error.value if one.error else 0)
    assert least.error is not None
    sample = f", learning from {least.rows:,} of the {diagnosis.rows:,} rows" * (least.rows < diagnosis.rows)
    waiting = [one.learner for one in diagnosis.learners if not one.error]
    return (
        f"A rough first look, with no winner yet: the least {words.noun} so far is about "
        f"{words.amount(least.error.value)}{sample}."
    ) + (f" Not yet measured: {listed(waiting, 4)}." if waiting else "")


def answers(diagnosis: Diagnosis) -> Iterator[tuple[str, str]]:
    """The questions that a practitioner asks, each with its answer."""
    words, chosen = PlainWords(LOSSES[diagnosis.loss]), diagnosis.chosen
    best = next((one for one in diagnosis.learners if chosen and one.learner == chosen.learner), None)
    if chosen is None or best is None or best.error is None:
        return
    yield "Which model?", " ".join([f"{best.learner}.", *_standing(diagnosis, chosen)])
    if diagnosis.decision:
        yield "How does it decide?", about_threshold(diagnosis.decision)
    metrics = ", ".join(
        f"{METRIC_TITLES.get(name, name)} {number(round(value, 9) if name == 'r2' else value)}"
        for name, value in best.metrics.items()
    )
    own, expected = (
        words.amount(one.value, words.digits(chosen.error, diagnosis.baseline))
        for one in (best.error, chosen.error)
    )
    rows = f"all {best.rows:,} rows" if best.rows == diagnosis.rows else f"{best.rows:,} of the rows"
    plainly = " and picking the likeliest class" * bool(
        diagnosis.decision and diagnosis.decision.miss_cost and words.loss.scores_decisions
    )
    luck = f" Having been picked on these rows flatters it, so expect {expected}." * (own != expected)
    yield (
        "How good?",
        f"Learning from {rows}{plainly}, its {words.noun} here is "
        f"{own}{f' ({metrics})' * bool(metrics)}.{luck}",
    )
    if stability := about_stability(diagnosis):
        yield "Can one prediction be trusted?", stability
    # The error rate says little about finding a class.
    is_telling = not (diagnosis.decision and diagnosis.decision.leads and words.loss.scores_decisions)
    if (ceiling := diagnosis.noise_at_most) and is_telling:
        yield "How good could any be?", _about_ceiling(diagnosis, ceiling)
    if diagnosis.share_done == 1:
        if is_telling:
            yield "With more data?", _about_more_data(diagnosis, best, words)
        places = [
            f"where {one.where} ({one.rows:,} rows, {words.noun} {words.amount(one.error.value)})"
            for one in diagnosis.regions
        ]
        yield (
            "Where does it fail?",
            f"{'Picking the likeliest class, most' if plainly else 'Most'} {listed(places)}."
            if places
            else "No region clearly errs more than the rest.",
        )


def _standing(diagnosis: Diagnosis, chosen: Chosen) -> Iterator[str]:
    ranked = sum(bool(one.error) for one in diagnosis.learners)
    if rivals := diagnosis.best[1:]:
        more = f"; and {len(rivals) - 6} more" * (len(rivals) > 6)
        yield f"Too close to tell from {chosen.learner}: {'; '.join(rivals[:6])}{more}."
    elif ranked > 1:
        decision, merit = diagnosis.decision, "errs least"
        if decision and decision.leads:
            merit = "costs least" if decision.miss_cost else "gives the best probabilities"
        yield f"Of these {ranked} it {'clearly ' * chosen.is_clear}{merit}."
    most = max(one.rows for one in diagnosis.learners)
    if fewer := [one.learner for one in diagnosis.learners if one.rows < most]:
        yield f"To save time, {listed(fewer, 4)} learnt from fewer rows."
    if any(one.gain and not one.times for one in diagnosis.advice):
        yield "But a learner that is not among yours does better: see what would help."


def _about_ceiling(diagnosis: Diagnosis, ceiling: Interval) -> str:
    words = PlainWords(LOSSES[diagnosis.noise_loss])
    true = (
        ""
        if diagnosis.true_noise is None
        else f" The true noise gives {words.amount(diagnosis.true_noise, 3)}."
    )
    if ceiling.is_open:
        return f"That cannot be told while a few rows carry the error.{true}"
    if diagnosis.baseline and ceiling.high >= diagnosis.baseline.value:
        return f"Nothing here shows that any model would beat guessing.{true}"
    digits = words.digits(diagnosis.chosen.error, diagnosis.baseline) if diagnosis.chosen else 2
    return (
        f"With these inputs, and allowing for chance, the {words.noun} of a perfect model is at most "
        f"{words.amount(ceiling.high, digits)}. It may be far less.{true}"
    )


def _about_more_data(diagnosis: Diagnosis, best: LearnerDiagnosis, words: PlainWords) -> str:
    fourfold, advice = best.more_data[4], next((one for one in diagnosis.advice if one.times), None)
    if best.more_data[2] is None or fourfold is None:
        return f"It has no forecast, because {best.why_no_forecast or 'its curve follows no law'}."
    if advice is None:
        return "Nothing here shows that more rows would help much."
    forecast = words.with_range(fourfold, best.error)
    return (
        f"Yes: with four times the rows, its {words.noun} is forecast at {forecast}. "
        f"{about_goal(diagnosis, best, usual_goal(diagnosis))}."
    )


def sheets_of(diagnosis: Diagnosis) -> list[Sheet]:
    """The learners, with the warnings; then any regions and worst rows."""
    title, has_classes = LOSSES[diagnosis.loss].title, LOSSES[diagnosis.loss].for_classes
    metrics = [name for name in METRIC_TITLES if any(name in one.metrics for one in diagnosis.learners)]
    headings = [
        Heading("learner", "learner", is_text=True),
        Heading("error", title),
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
    if diagnosis.decision and diagnosis.decision.miss_cost:
        headings.insert(1, Heading("cost", "cost for each case"))
        for cells, cost in zip(
            rows, [*(one.cost for one in diagnosis.learners), diagnosis.decision.constant_cost], strict=True
        ):
            cells.insert(1, cost)
    if any(one.rows < diagnosis.rows for one in diagnosis.learners):
        headings.append(Heading("learning_size", "rows learnt from"))
        for cells, size in zip(rows, [*(one.rows for one in diagnosis.learners), None], strict=True):
            cells.append(size)
    sheets = [Sheet("All the learners", headings, rows, [diagnosis.setting], all_warnings(diagnosis))]
    cause = Heading("cause", "mostly", is_text=True)
    if diagnosis.regions:
        headings = [
            Heading("where", "where", is_text=True),
            Heading("rows", "rows"),
            Heading("error", title),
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
        headings = [Heading("label", "line or label", is_text=True)]
        headings += [Heading(name, name, is_text=has_classes) for name in ("observed", "predicted")]
        as_cell = str if has_classes else _as_number
        worst: list[list[Cell]] = [
            [one.label, as_cell(one.observed), as_cell(one.predicted), one.error, one.cause]
            for one in diagnosis.worst_rows
        ]
        sheets.append(Sheet("Worst rows", [*headings, Heading("loss", title), cause], worst))
    return sheets


def _as_number(shown: str) -> float:
    return float(shown.replace("−", "-").replace(",", "").replace(UNKNOWN, "nan"))


def answer_sheet(diagnosis: Diagnosis) -> Sheet:
    """The answer in words, for a workbook."""
    rows: list[list[Cell]] = [["Warning", one] for one in first_doubts(diagnosis)]
    rows += [
        [*pair]
        for pair in (
            ("In short", " ".join([headline(diagnosis), *beside_headline(diagnosis)])),
            *answers(diagnosis),
        )
    ]
    rows += [["What would help?", one.sentence] for one in diagnosis.advice]
    return Sheet("Answer", [Heading(name, name, is_text=True) for name in ("question", "answer")], rows)


def as_text(diagnosis: Diagnosis, spell: Callable[[str], str] = str, switch: Switch = as_keys) -> str:
    lines = [f"Warning: {warning}\n" for warning in first_doubts(diagnosis)]
    lines += [
        headline(diagnosis),
        *beside_headline(diagnosis, switch),
        "",
        *(f"{question} {answer}" for question, answer in answers(diagnosis)),
    ]
    lines += ["", "What would help?"] * bool(diagnosis.advice) + [
        f"{at}. {one.sentence}" for at, one in enumerate(diagnosis.advice, 1)
    ]
    first, *others = sheets_of(diagnosis)
    tables = [f"{sheet.name}:\n{as_plain_text(sheet, spell).rstrip()}" for sheet in (*others, first)]
    return "\n\n".join([spell("\n".join(lines)), *tables]).lstrip()


def summary_html(diagnosis: Diagnosis, has_links: bool = False) -> str:
    """What a manager reads. With `has_links`, advice that can be tried and other answers end in links, as
    "other/0".
    """
    parts = [f"<p><big><b>{escape(headline(diagnosis))}</b></big></p>"]
    beside = list(map(escape, beside_headline(diagnosis)))
    for at, other in enumerate(diagnosis.other_answers if has_links else ()):
        beside[at] = f'{escape(other_sentence(diagnosis, other))} <a href="other/{at}">Switch to it</a>'
    parts += [f"<p>{one}</p>" for one in beside]
    parts += [f"<p><b>{question}</b> {escape(answer)}</p>" for question, answer in answers(diagnosis)]
    items = [
        f"<li>{escape(one.sentence)}"
        + f' <a href="advice/{at}">Add it</a>' * bool(has_links and one.learner)
        + f' <a href="advice/{at}">Use it</a>' * bool(has_links and one.settings)
        + "</li>"
        for at, one in enumerate(diagnosis.advice)
    ]
    if items:
        parts.append(f"<p><b>What would help?</b></p><ol>{''.join(items)}</ol>")
    if doubts := first_doubts(diagnosis):
        others = len(all_warnings(diagnosis)) - len(doubts)
        parts.insert(
            0, f"<p><b>Warning.</b> {escape(' '.join(doubts))}{f' ({others} more below.)' * bool(others)}</p>"
        )
    return "\n".join(parts)


def sign_off_html(diagnosis: Diagnosis) -> str:
    """One page for whoever must approve the model. Empty unless a table has its answer."""
    if not (diagnosis.chosen and diagnosis.split and diagnosis.share_done == 1):
        return ""
    said, inputs = dict(answers(diagnosis)), listed(diagnosis.inputs, 12)
    others = [other_sentence(diagnosis, one) for one in diagnosis.other_answers]
    purpose = f"{diagnosis.chosen.learner} predicts {diagnosis.target} from {inputs}."
    outside = "No stated error holds for a row that is flagged as unusual."
    parts = {
        "What it is for": f"{purpose} {diagnosis.setting}",
        "What a new case is assumed to be": " ".join([about_new_case(diagnosis), *others]),
        "Its error": f"{headline(diagnosis)} {said.get('How does it decide?', '')}",
        "Its stability": said.get("Can one prediction be trusted?", "This loss gives no measure of it."),
        "Where it fails": f"{said.get('Where does it fail?', '')} {outside}",
        "Open doubts": " ".join(one.message for one in diagnosis.findings if not one.is_handled)
        or "The checks raised none.",
    }
    body = "".join(f"<p><b>{title}.</b> {escape(text)}</p>" for title, text in parts.items())
    return f'<section style="break-before: page; break-after: page"><h2>For sign-off</h2>{body}</section>'


def details_html(diagnosis: Diagnosis) -> str:
    parts = [
        f'<h3>{sheet.name}</h3><div class="scroll">{as_html(sheet)}</div>' for sheet in sheets_of(diagnosis)
    ]
    parts.append(f"<h3>Method</h3><p>{escape(diagnosis.setting)} {METHOD}</p>")
    if warnings := all_warnings(diagnosis):
        parts += ["<h3>Warnings</h3>", *(f"<p>{escape(warning)}</p>" for warning in warnings)]
    return "\n".join(parts)

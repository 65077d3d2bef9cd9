"""A report for handing in, as one HTML file."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import date
from html import escape
from typing import Any

import tomli_w

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.export.diagnosis_text import details_html, sign_off_html, summary_html
from bvdesk.export.sheets import differences_sheet, results_sheet
from bvdesk.export.table_formats import as_html
from bvdesk.figures.building import figure_of
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS, views_of
from bvdesk.figures.wording import verdict
from bvdesk.files import shown_name
from bvdesk.lessons.lesson import Published
from bvdesk.version import VERSION

_STYLE = """
body { font: 11pt/1.45 system-ui, sans-serif; color: #1b1f24; }
body { max-width: 62em; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.7em; margin-bottom: 0; } h2 { font-size: 1.2em; margin-top: 1.6em; break-after: avoid; }
.facts, figcaption { color: #5f6670; } .notes, pre { white-space: pre-wrap; overflow-wrap: anywhere; }
pre { background: #f4f5f7; padding: 0.8em; font-size: 0.85em; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; font-size: 0.85em; }
th, td { padding: 0.2em 0.6em; border-bottom: 1px solid #d8dbe0; } td + td { white-space: nowrap; }
figure { margin: 1.5em 0; } figure, tr { break-inside: avoid; } img { max-width: 100%; }
@page { margin: 16mm; }
@media print {
  body { margin: 0; max-width: none; padding: 0; } .scroll { overflow: visible; }
  table { font-size: 7pt; } th, td { padding: 0.15em 0.35em; } td + td { white-space: normal; }
}
"""


def report(scene: Scene, notes: str = "", published: Sequence[Published] = ()) -> str:
    estimate = scene.estimate
    title = escape(estimate.title)
    results = results_sheet(estimate, published)
    setting = escape(results.notes[0])
    body = [
        f"<h1>{title}</h1>",
        f'<p class="facts">{setting} Made with bvdesk {VERSION} on {date.today().isoformat()}.</p>',
        *_diagnosis(scene),
        f"<p>{escape(verdict(scene, ranks=estimate.diagnosis is None))}</p>",
        *(
            f"<p>{escape(one)}</p>"
            for one in [estimate.plan.sources[0].verdict.sentence]
            if one and not estimate.diagnosis
        ),
        *(f"<p><b>Warning.</b> {escape(warning)}</p>" for warning in results.warnings),
    ]
    if notes.strip():
        body.append(f'<h2>Notes</h2><p class="notes">{escape(notes)}</p>')
    views = [
        name for name in views_of(estimate) if VIEWS[name].is_in_report and not VIEWS[name].needs_diagnosis
    ]
    body += ["<h2>Figures</h2>", *(_figure(scene, name) for name in views)]
    body.append(f'<h2>Results, with 95% intervals</h2><div class="scroll">{as_html(results)}</div>')
    if estimate.differences():
        body.append(
            f'<h2>Paired differences</h2><div class="scroll">{as_html(differences_sheet(estimate))}</div>'
        )
    if estimate.origin.is_fitted_here:
        body.append(f"<h2>Settings</h2><pre>{escape(_settings(estimate, estimate.experiment))}</pre>")
    return page(estimate.title, body)


def _diagnosis(scene: Scene) -> list[str]:
    """It comes first, since it answers what most readers ask."""
    diagnosis = scene.estimate.diagnosis
    if diagnosis is None:
        return []
    return [
        summary_html(diagnosis),
        *(_figure(scene, name) for name in views_of(scene.estimate) if VIEWS[name].needs_diagnosis),
        sign_off_html(diagnosis),
        details_html(diagnosis),
        "<h2>The decomposition</h2>",
    ]


def page(title: str, body: Sequence[str]) -> str:
    head = (
        '<meta charset="utf-8"><meta name="viewport" '
        f'content="width=device-width"><title>{escape(title)}</title>'
    )
    head += f"<style>{_STYLE}</style>"
    content = "\n".join(body)
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{content}\n</body></html>\n'


def _figure(scene: Scene, name: str) -> str:
    checkpoint()
    return figure_html(figure_of(scene, name), VIEWS[name].title)


def figure_html(figure: Figure, title: str) -> str:
    from bvdesk.export.drawing import render

    if not figure.panels:
        return ""
    drawing = b64encode(render(figure, "svg", 150)).decode()
    image = f'<img alt="{title}" src="data:image/svg+xml;base64,{drawing}">'
    return f"<figure>{image}<figcaption>{title}</figcaption></figure>"


def _settings(estimate: Estimate, experiment: Experiment) -> str:
    """A report is handed in, so it names the table's file but not its folder."""
    data = as_run(estimate, experiment)
    data["problem"] |= {key: shown_name(path) for key, path in experiment.problem.files.items()}
    return tomli_w.dumps(data)


def as_run(estimate: Estimate, experiment: Experiment) -> dict[str, Any]:
    """The experiment, with the number of sets that a stopped run reached."""
    reached = max(2, *(row.sets for row in estimate.rows))
    return experiment.to_data() | ({} if experiment.precision else {"learning_sets": reached})

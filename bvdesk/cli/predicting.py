"""`bvdesk predict`: what comes before and after the diagnosis that picks the model."""

import argparse

from bvdesk.cli.terminal import as_printed, tell
from bvdesk.engine.diagnosed import check_fitted
from bvdesk.engine.plan import Plan
from bvdesk.errors import InputError
from bvdesk.export.diagnosis_text import as_flags, beside_headline, first_doubts, headline
from bvdesk.export.predictions import check_destination, predicted_sheet, write_predictions
from bvdesk.files import check_writable, shown_name
from bvdesk.problems.table_source import TableSource
from bvdesk.storage.work import Work
from bvdesk.studies.using.predictor import Predictor, check_level, schema_of
from bvdesk.tables.new_files import parts_of_file
from bvdesk.tables.new_rows import Tally
from bvdesk.tables.wording import counted


def check_before_fitting(plan: Plan, options: argparse.Namespace) -> None:
    """So that a slip does not cost the diagnosis."""
    source = plan.sources[0]
    if not isinstance(source, TableSource):
        raise InputError(f"{options.file} holds no table that a model for new rows could be fitted to.")
    check_level(options.level)
    check_destination(options.scored, options.new, options.file, *plan.experiment.problem.files.values())
    check_writable(options.scored)
    next(parts_of_file(options.new, schema_of(source).read_with(options.reading), Tally()))


def predict(work: Work, options: argparse.Namespace) -> None:
    assert work.diagnosis is not None
    check_fitted(work.diagnosis)
    predictor, tally = Predictor(work.estimate(), options.learner, work.cache()), Tally()
    assert predictor.schema is not None
    parts = parts_of_file(options.new, predictor.schema.read_with(options.reading), tally)
    write_predictions(
        options.scored, (predicted_sheet(predictor, part, options.level, tally) for part in parts), tally
    )
    for warning in (*first_doubts(work.diagnosis), *tally.sentences()):
        tell(f"Warning: {warning}")
    said = [headline(work.diagnosis), *beside_headline(work.diagnosis, as_flags)]
    print(
        as_printed(
            "\n".join(
                [
                    *said,
                    f"Wrote {predictor.name}'s predictions for {counted(tally.rows, 'row')} to "
                    f"{shown_name(options.scored)}.",
                ]
            )
        )
    )

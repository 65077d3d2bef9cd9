"""`bvdesk diagnose`: diagnoses with no display, and writes the outputs."""

import argparse
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from bvdesk.cli.cluster import executor_for
from bvdesk.cli.delivering import Outputs, kept_on_failure, saved_with_advice
from bvdesk.cli.terminal import as_printed
from bvdesk.diagnosis.progress import attended_diagnosis
from bvdesk.diagnosis.what_ifs import standard_learners
from bvdesk.engine.driver import finish, worker_count
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.export.diagnosis_files import write_diagnosis
from bvdesk.export.diagnosis_text import as_text, record
from bvdesk.export.outputs import STILL_ENDINGS, check_output
from bvdesk.storage.checkpoints import Checkpoints
from bvdesk.storage.opening import is_table, prepared_run


def diagnose(options: argparse.Namespace, table_changes: Mapping[str, object]) -> int:
    outputs = Outputs(options.out, STILL_ENDINGS)
    run, opened = prepared_run(options.file, None, options.allow_import, False, table_changes)
    for path in options.out:
        check_output(path, run.plan.experiment)
    is_bare = is_table(Path(options.file))
    if is_bare:
        source = run.plan.sources[0]
        experiment = run.plan.experiment.changed(learners=standard_learners(source.shape, source.row_count))
        run = Run(make_plan(experiment, run.plan.tables))
    earlier = opened.continued(run.plan, run.totals).diagnosis
    is_diagnosed = earlier is not None and earlier.share_done == 1
    with executor_for(options.scheduler) as executor:
        workers = worker_count(options.workers, executor)
        # The run finds a sweep's best values and an estimator's faults. A bare table has neither.
        if outputs.saved_work or not (is_bare or is_diagnosed):
            finish(run, workers, executor, remote=executor is not None)
        work = opened.continued(run.plan, run.totals)
        diagnosis = attended_diagnosis(work.estimate(), workers, executor, None)
    work = replace(work, diagnosis=diagnosis)
    checkpoints = Checkpoints(run, work, outputs.saved_work, options.out)
    with kept_on_failure(partial(saved_with_advice, checkpoints, options)):
        text = json.dumps(record(diagnosis), indent=1) if options.json else as_text(diagnosis, as_printed)
        outputs.deliver(work, partial(write_diagnosis, work=work), [text])
    checkpoints.discard(Path(options.file))
    return 0 if diagnosis.share_done == 1 else 1

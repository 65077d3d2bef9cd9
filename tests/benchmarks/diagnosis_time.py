"""How long a table's diagnosis takes: python -m tests.benchmarks.diagnosis_time TABLE"""

import sys
from pathlib import Path
from time import perf_counter

from bvdesk.diagnosis.diagnosing import diagnoses
from bvdesk.diagnosis.subject import Subject
from bvdesk.diagnosis.what_ifs import standard_learners
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.storage.opening import open_file


def main():
    start, work = perf_counter(), open_file(Path(sys.argv[1])).work
    source = make_plan(work.experiment, work.tables).sources[0]
    experiment = work.experiment.changed(learners=standard_learners(source.shape, source.row_count))
    subject = Subject.of(Run(make_plan(experiment, work.tables)).estimate())
    times = [
        (perf_counter() - start, all(one.error for one in diagnosis.learners))
        for diagnosis in diagnoses(subject, usable_cores())
    ]
    everyone = next(seconds for seconds, is_whole in times if is_whole)
    print(f"first answer {times[0][0]:.1f} s; every learner {everyone:.1f} s; done {times[-1][0]:.1f} s")


if __name__ == "__main__":
    main()

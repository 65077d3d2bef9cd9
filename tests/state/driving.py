"""Ways to work a desk with no window, no threads and no clock."""

from concurrent.futures import Executor, Future

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.state.desk import Desk
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.state.saving import write_work
from bvdesk.storage.opening import find, open_file


class _Job:
    def __init__(self, on_yield, on_return, on_refusal):
        self._on_yield, self._on_return, self._on_refusal = on_yield, on_return, on_refusal
        self._steps, self.busy, self.starts = None, False, 0

    def start(self, steps):
        self.cancel()
        self._steps, self.busy = steps, True
        self.starts += 1

    def cancel(self):
        if self.busy:
            self._steps.close()
        self.busy = False

    def advance(self):
        try:
            value, tell = next(self._steps), self._on_yield
        except StopIteration as end:
            self.busy, value, tell = False, end.value, self._on_return
        except InputError as error:
            self.busy, value, tell = False, error, self._on_refusal
        tell(value)


class _Timer:
    def __init__(self, now, action):
        self._now, self.action, self.due = now, action, None

    @property
    def is_active(self):
        return self.due is not None

    def start(self, seconds):
        self.due = self._now() + seconds

    def stop(self):
        self.due = None


class _AtOnce(Executor):
    def submit(self, function, /, *args, **kwargs):
        future = Future()
        future.set_result(function(*args, **kwargs))
        return future


class ManualScheduler:
    """Jobs advance only in `work`, and time passes only in `wait`."""

    def __init__(self):
        self._jobs, self._timers, self._time = [], [], 0.0

    def job(self, on_yield, on_return, on_refusal):
        self._jobs.append(_Job(on_yield, on_return, on_refusal))
        return self._jobs[-1]

    def timer(self, action):
        self._timers.append(_Timer(self.now, action))
        return self._timers[-1]

    def now(self):
        return self._time

    @staticmethod
    def executor(workers):
        return _AtOnce()

    @property
    def starts(self):
        return sum(job.starts for job in self._jobs)

    def work(self, until=lambda: False):
        while not until() and (job := next((one for one in self._jobs if one.busy), None)):
            job.advance()

    def wait(self, seconds):
        end = self._time + seconds
        while due := [timer for timer in self._timers if timer.is_active and timer.due <= end]:
            timer = min(due, key=lambda one: one.due)
            self._time, timer.due = timer.due, None
            timer.action()
        self._time = end

    def close(self):
        for job in self._jobs:
            job.cancel()


class ManualDesk(Desk):
    """A desk with its own `ManualScheduler`, and short ways to open and save work."""

    def __init__(self):
        self.scheduler = ManualScheduler()
        super().__init__(new_experiment(), self.scheduler)
        self.runner.estimated.connect(self.runner.go_on)  # as the window does once it has drawn

    def load(self, data):
        self.open_experiment(Experiment.parse(data))

    def open(self, name):
        self.open_file(open_file(find(name)))

    def save(self, path):
        work = self.frozen_work().with_results()
        self.document.mark_saved(path, write_work(path, work, path == self.document.path))
        return path

    def settle(self):
        self.scheduler.work()
        return self.runner.estimate

    def run_until_estimate(self):
        self.scheduler.work(until=lambda: self.runner.is_current)

    def terms(self):
        return [{name: term.value for name, term in row.terms.items()} for row in self.settle().rows]


def terms_of(result):
    return [{name: term["value"] for name, term in row["terms"].items()} for row in result.to_dict()["rows"]]

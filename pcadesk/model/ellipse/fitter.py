"""Keeps the fits of every ellipse up to date."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from PySide6.QtCore import QObject, Signal

from pcadesk.core.ellipse import POINTS_NEEDED
from pcadesk.core.progress import Progress, nth_subprogress
from pcadesk.document.ellipses import EllipsesState
from pcadesk.model.ellipse.answers import Answer, Question, answer, unanswered
from pcadesk.model.worker import JobQueue, Policy, Worker

_QUICK = 20_000
"""Up to this many points are fitted in about the time of a frame."""

Questions = dict[str, Question]
"""By the ellipse's name."""


class Fitter(QObject):
    changed = Signal()

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        # Apart, so that a million points being fitted never hold up a click on a cell.
        self._quick = worker.queue(Policy.THROTTLE)
        self._slow = worker.queue(Policy.REPLACE, threads=2)
        self._asked: dict[JobQueue, Questions] = {}
        self._questions: Questions = {}
        self._presumed: dict[str, tuple[tuple[str, tuple[str, ...]], ...]] = {}
        self._waiting: list[Callable[[], object]] = []
        self.answers: dict[str, Answer] = {}
        """By the ellipse's name. That of a small set may be a frame behind its points."""

    @property
    def settled(self) -> bool:
        """Whether every answer is for the points as they are now."""
        return not self._open_questions()

    def when_settled(self, use: Callable[[], object]) -> None:
        """Call `use` as soon as the answers are exact, which is usually now."""
        self._waiting.append(use)
        self._release()

    def follow(self, measuring: EllipsesState) -> None:
        self._pose({e.name: Question.about(e, measuring) for e in measuring.ellipses})

    def hurry(self, name: str) -> None:
        """Until `relax`, let an ellipse's comparisons keep their warnings: it halves the work."""
        if (known := self.answers.get(name)) and known.question.ellipse.count <= _QUICK:
            kept = tuple((each.method, each.remarks) for each in known.outcomes[1:] if each.fit)
            self._presumed = {name: kept}

    def relax(self) -> None:
        if self._presumed:
            self._presumed = {}
            self._pose(self._questions)

    def forget(self) -> None:
        """Drop what is known, because the same names now mean other ellipses."""
        self.answers = {}
        self._asked = {}
        self._waiting = []
        self._quick.cancel()
        self._slow.cancel()

    def _pose(self, questions: Questions) -> None:
        self._questions = {
            name: replace(question, presumed=self._presumed.get(name, ()))
            for name, question in questions.items()
        }
        self._take({})
        for name, question in self._open_questions().items():
            if question.ellipse.count < min(POINTS_NEEDED.values()):
                self.answers[name] = answer(question)
        waiting = self._open_questions().items()
        self._ask(self._quick, {name: q for name, q in waiting if q.ellipse.count <= _QUICK}, "")
        self._ask(
            self._slow, {name: q for name, q in waiting if q.ellipse.count > _QUICK}, "Fitting"
        )
        self._release()

    def _open_questions(self) -> Questions:
        return {
            name: question
            for name, question in self._questions.items()
            if name not in self.answers or self.answers[name].question != question
        }

    def _ask(self, queue: JobQueue, questions: Questions, label: str) -> None:
        if queue.busy and questions == self._asked.get(queue):
            return
        self._asked[queue] = questions
        if questions:
            work = partial(_answer_all, questions)
            queue.submit(work, self._receive, label, partial(self._give_up, questions))
        elif queue.busy:
            queue.cancel()

    def _give_up(self, questions: Questions, error: BaseException) -> None:
        reason = "The fit was stopped before it finished."
        self._receive({name: unanswered(question, reason) for name, question in questions.items()})

    def _receive(self, new: dict[str, Answer]) -> None:
        self._take(new)
        self.changed.emit()
        self._release()

    def _release(self) -> None:
        while self._waiting and self.settled:
            self._waiting.pop(0)()

    def _take(self, new: dict[str, Answer]) -> None:
        """Keep for each ellipse its exact answer, under whatever name, or else its latest one."""
        known, latest = [*self.answers.values(), *new.values()], self.answers | new
        self.answers = {}
        for name, question in self._questions.items():
            likely = chain([latest[name]] if name in latest else [], known)
            if exact := next((each for each in likely if each.question == question), None):
                self.answers[name] = exact
            elif name in latest and _stands_in(latest[name].question, question):
                self.answers[name] = latest[name]


def _stands_in(old: Question, new: Question) -> bool:
    """Say whether the answer to one question may stay in view until the other has its own."""
    alike = (old.size, old.ellipse.sheet) == (new.size, new.ellipse.sheet)
    return alike and new.ellipse.count <= _QUICK


def _answer_all(questions: Questions, progress: Progress) -> dict[str, Answer]:
    return {
        name: answer(question, nth_subprogress(progress, done, len(questions)))
        for done, (name, question) in enumerate(questions.items())
    }

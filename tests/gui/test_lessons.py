import re

import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QPushButton, QTextBrowser
from shiboken6 import isValid

from pcadesk.gui.help import PAGES
from pcadesk.gui.lessons import Lesson
from pcadesk.gui.main_window import LESSONS
from pcadesk.model.settings import home
from tests.gui.user import click_point, crop, find, notices, press, settle, texts, trigger
from tests.waiting import wait_until


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_five_or_six_steps_of_two_sentences(name):
    steps = Lesson.read(name).steps
    assert len(steps) in (5, 6)
    assert [len(re.findall(r"\.(?: |$)", step.text)) for step in steps] == [2] * len(steps)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_sets_each_step_up_and_never_touches_the_users_work(window, name):
    click_point(window, 100, 100)
    crop(window, 9)
    before = window.app.document.workspace, window.app.document.history.count()
    trigger(window, f"actionLesson_{name}")
    lesson = window.lesson_window
    leave = next(each for each in lesson.findChildren(QPushButton) if each.text() == "&Leave")
    places = set()
    for step in lesson.lesson.steps:
        settle(lesson)
        places.add(leave.y())
        assert f"Try it: {step.task}" in texts(lesson)
        assert notices(lesson) == []
        assert lesson.tabs.tabText(lesson.tabs.currentIndex()) in step.pages
        assert all(find(lesson, f"action{each}").isChecked() for each in step.switched_on)
        if not step.done_by:
            crop(lesson, 2)
            assert f"✓ {step.task}" in texts(lesson)
        press(lesson, "Finish" if step is lesson.lesson.steps[-1] else "Next")
    assert len(places) == 1, "The buttons moved from under the pointer"
    wait_until(lambda: not isValid(lesson))
    assert (window.app.document.workspace, window.app.document.history.count()) == before
    assert len(list(home().glob("recovery/*.pcadesk"))) <= 1


def test_the_lessons_are_offered_until_one_is_taken(start):
    first = start()
    assert any("lesson" in text for text in texts(first))
    press(first, "Ellipses")
    assert first.lesson_window.isVisible()
    assert first.close()
    assert not any("lesson" in text for text in texts(start()))


def test_the_help_pages_fit_and_name_only_commands_that_exist(start):
    window = start(size=(1024, 550))
    commands = {re.sub("[&…]", "", each.text()) for each in window.findChildren(QAction)}
    for spec in PAGES.values():
        trigger(window, f"action{spec.name}")
        page = next(each for each in window.findChildren(QDialog) if each.isVisible())
        text = " ".join(page.findChild(QTextBrowser).toMarkdown().split())
        assert text.startswith("# ")
        assert page.height() < window.height()
        for path in re.findall(r"\*\*[^*]+? › ([^*]+)\*\*", text):
            for name in path.split(" › "):
                assert any(each.startswith(name) for each in commands), name
        page.close()

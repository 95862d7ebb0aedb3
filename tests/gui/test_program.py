"""The whole program, as a process of its own."""

import subprocess
import sys
import textwrap

from pcadesk.files.resources import SAMPLES
from pcadesk.model.settings import home
from tests.gui.user import notices, press, settle

PROGRAM = """
import os, sys, threading, time
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from pcadesk.gui import application
from pcadesk.model.settings import home

def story(window):
{story}

def create_window(paths, create=application.create_window):
    window = create(paths)
    steps, timer = story(window), QTimer(window, interval=10)
    timer.timeout.connect(lambda: next(steps, None))
    timer.start()
    return window

application.create_window = create_window
sys.exit(application.run([Path(word) for word in sys.argv[1:]]))
"""


def run(story, *paths):
    """Run the program with a generator's body, which takes a step each time the window is idle."""
    program = PROGRAM.format(story=textwrap.indent(textwrap.dedent(story), "    "))
    command = [sys.executable, "-X", "dev", "-c", program, *paths]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_it_ends_cleanly():
    ended = run("""
        while not window.app.at_rest: yield
        window.close()
    """)
    assert (ended.returncode, ended.stdout) == (0, "")
    assert "Traceback" not in ended.stderr


def test_quitting_does_not_wait_for_a_call_that_cannot_be_interrupted():
    ended = run("""
        from pcadesk.model.images import pca
        stuck = threading.Event()
        pca.analyse = lambda *_: stuck.set() or time.sleep(10_000)
        window.app.images.pca.set_centred(False)
        while not stuck.is_set(): yield
        window.close()
    """)
    assert ended.returncode == 0


def test_an_unexpected_exception_is_a_notice_and_a_log_entry():
    ended = run("""
        QTimer.singleShot(0, lambda: 1 / 0)
        while not window.notice_bar.notices: yield
        window.notice_bar.notices[0].offers["Copy Details"]()
        print(QApplication.clipboard().text(), flush=True)
        window.close()
    """)
    assert ended.returncode == 0
    assert "ZeroDivisionError" in ended.stdout
    assert "ZeroDivisionError" in (home() / "pcadesk.log").read_text()


def test_after_a_kill_the_next_start_offers_the_work_back(start):
    story = """
        while not window.app.at_rest: yield
        window.app.images.pca.set_excluded([2])
        while not list(home().glob("recovery/*.pcadesk")): yield
        os.kill(os.getpid(), 9)
    """
    assert run(story, SAMPLES / "digits.tif").returncode != 0
    ignored = start()
    assert notices(start()) == []  # Only one window offers it at a time.
    ignored.close()
    window = start()
    assert "unsaved work" in notices(window)[0]
    press(window, "Restore")
    settle(window)
    assert window.app.images.pca.excluded == {2}
    assert window.isWindowModified()
    assert len(list(home().glob("recovery/*.pcadesk"))) == 1

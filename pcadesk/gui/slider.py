"""Moved to controls."""

from pcadesk.gui.controls import Slider as Slider

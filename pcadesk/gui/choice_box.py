"""Moved to controls."""

from pcadesk.gui.controls import ChoiceBox as ChoiceBox

"""Smoothers: flexible curves with one knob."""

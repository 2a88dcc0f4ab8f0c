"""Whole reports of a run, built on its findings."""

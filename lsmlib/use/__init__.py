"""Putting a map to work: storing its model, moving it to another study, and scoring any map."""

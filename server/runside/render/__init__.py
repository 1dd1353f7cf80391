"""Runs and entries as text for people and programs. What a transcript says stays text here."""

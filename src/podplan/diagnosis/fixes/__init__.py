"""Finds the smallest change that removes a symptom, and runs it to prove so. `engine.attach_fixes` is the way in."""

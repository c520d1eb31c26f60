"""Fixes as the user applies them: a diff against a manifest, or a command."""

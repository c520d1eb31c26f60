"""The result model, its wording and its renderers."""

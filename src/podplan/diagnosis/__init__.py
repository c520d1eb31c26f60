"""From symptoms to root causes and verified fixes."""

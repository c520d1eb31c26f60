"""Tries what a cluster will go through sooner or later, and gathers what goes wrong."""

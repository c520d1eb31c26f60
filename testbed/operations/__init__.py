"""Runs generated drains, rollouts and node losses on real controllers and compares the end states."""

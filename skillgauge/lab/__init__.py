"""Experiments on a skill, with the real agent in a throw-away home."""

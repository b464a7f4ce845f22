"""Findings: facts of one kind that recur or matter, with their cost and what to do. One module a kind."""

"""Print every failed use in a home or transcript with its cause: python examples/failures.py ~/.hermes"""

import sys

import skillgauge

for measured in skillgauge.score(sys.argv[1]):
    if measured.use.outcome == "failed":
        cause = measured.evidence.attribution[0]
        print(f"{measured.use.skill_name}: {cause.issue.render()} (the {cause.target}'s fault)")

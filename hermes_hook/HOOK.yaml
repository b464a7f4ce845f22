name: skillgauge
description: Tells skillgauge that a turn has ended, so that its skill uses are scored at once.
events:
  - agent:end

name: skillgauge
version: "1"
description: Tells skillgauge how each turn ended, the tokens and time of each model call, and which skills were preloaded.

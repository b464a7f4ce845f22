name: skillgauge
version: "1"
description: Tells skillgauge how each turn ended, and the tokens and time of each model call.

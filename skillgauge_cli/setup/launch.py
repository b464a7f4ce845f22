"""Runs the daemon for the data folder given. Task Scheduler can't set an environment variable."""

import os
import sys

from skillgauge_cli.main import main

if __name__ == "__main__":
    folder = os.environ["SKILLGAUGE_HOME"] = sys.argv[1]
    sys.argv[1:] = ["daemon", "--log-file", os.path.join(folder, "daemon.log")]
    main()

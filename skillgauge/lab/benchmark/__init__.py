"""Is the agent better with a skill, or with its new version? The files are skill-creator's."""

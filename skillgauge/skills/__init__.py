"""What a SKILL.md says: its front matter, steps, commands and prohibitions."""

"""Has the judge propose changes to a skill, and keeps those that do better in the lab."""

"""Claude Code: session files, subagent files and `stream-json` output."""

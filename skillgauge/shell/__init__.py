"""Command lines of bash, PowerShell and cmd, and what is known about the programs in them."""

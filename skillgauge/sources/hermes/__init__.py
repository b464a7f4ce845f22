"""Hermes: state.db, legacy session files, gateway transcripts and exports."""

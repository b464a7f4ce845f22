"""What each page shows. A function fills the template of its name."""

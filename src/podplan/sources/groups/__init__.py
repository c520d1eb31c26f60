"""Node groups and described nodes."""

"""Changes to the text of one JSON or YAML document that leave everything else as it was written."""

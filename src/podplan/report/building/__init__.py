"""From typed evidence to the result model."""

"""Every sentence that a user reads about a rejection, a symptom, an event, a cause or a fix."""

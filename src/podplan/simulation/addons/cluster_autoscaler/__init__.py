"""The autoscaler on the clock, and the cloud that it asks for nodes."""

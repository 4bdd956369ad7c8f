"""What runs the application: start-up, workers, health, outages, request limits and static files."""

"""Reading and writing files, and the container in which models are saved."""

"""Each study maps settings onto the libraries, and gives the pipeline its jobs."""

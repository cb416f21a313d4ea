"""One checked experiment, and how names, files and options become its parts."""

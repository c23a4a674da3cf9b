"""What is kept on disk: detectors, caches, journals and runs."""

"""The models that DMMD is compared with, one a file. docs/architectures.md describes them."""

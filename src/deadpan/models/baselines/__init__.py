"""The models that DMMD is compared with."""

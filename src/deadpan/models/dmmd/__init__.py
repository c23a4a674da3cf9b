"""DMMD (Zhu et al. 2024). Numbers in docstrings are the paper's equations."""

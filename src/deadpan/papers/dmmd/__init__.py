"""The tables and figures of the DMMD paper (Zhu et al. 2024)."""

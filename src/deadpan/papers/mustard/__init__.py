"""MUStARD's tables (Castro et al. 2019)."""

"""The later models of DMMD's comparison: graphs, knowledge and CLIP."""

"""Turn a torch detector into a self-contained ONNX one."""

from deadpan.export.onnx_copy import export

__all__ = ["export"]

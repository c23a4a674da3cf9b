"""Where networks are put on a device and run: torch or ONNX."""

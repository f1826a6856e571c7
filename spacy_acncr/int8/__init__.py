"""The encoder's matrices in 8-bit integers, run by ONNX Runtime on a CPU."""

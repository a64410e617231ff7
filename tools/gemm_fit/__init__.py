"""Fits the correction with which the GEMM chooses its way. The GEMM's tuning page says how to run it."""

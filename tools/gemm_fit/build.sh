#!/usr/bin/env bash
# Builds what sweep.py and fit.py call. Run it again after any change to the GEMM.
source "$(dirname "$0")/../../artifacts/include/harness/probe.sh"
for mode in bf16 fp8_block bf16_bt bf16_at_bt; do kb_build "$mode.so" -DKB_MODE="$mode" ways.cu; done

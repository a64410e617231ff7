#!/usr/bin/env bash
source "$(dirname "$0")/../../../include/harness/probe.sh"
for mode in bf16 bf16_at_bt fp8_block; do kb_build $mode -DKB_MODE=$mode probe.cu; done
kb_build lagging lagging.cu
kb_build every_lane -DKB_MODE=fp8_block -DKB_EVERY_LANE_ARRIVES probe.cu

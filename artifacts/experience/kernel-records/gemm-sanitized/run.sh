#!/usr/bin/env bash
source "$(dirname "$0")/../../../include/harness/probe.sh"
source "$KB_INCLUDE/harness/sanitizer.sh"
[[ -x $KB_BUILD/every_lane ]] || kb_unmet "building: run 'bash build.sh' first"

kb_check "a team is right when one of its blocks lags" kb_run lagging

# The slowest tool runs beside the others.
declare -A races
for program in bf16 bf16_at_bt every_lane; do
  kb_sanitized racecheck $program &
  races[$program]=$!
done
for mode in bf16 bf16_at_bt fp8_block; do
  kb_check "$mode: every kind of way is right" kb_run $mode
  for tool in memcheck synccheck; do kb_check "$mode: clean under $tool" kb_sanitized $tool $mode; done
done
kb_check "memcheck finds an array of scales that is one too short" \
  kb_sanitizer_says "Invalid __global__ read" memcheck fp8_block short-scales
kb_check "fp8_block: racecheck reports a race when one lane arrives" \
  kb_sanitizer_says "Race reported" racecheck fp8_block one-way
kb_check "fp8_block: clean under racecheck when every lane arrives" wait "${races[every_lane]}"
for mode in bf16 bf16_at_bt; do kb_check "$mode: clean under racecheck" wait "${races[$mode]}"; done

#!/usr/bin/env bash
source "$(dirname "$0")/../../../include/harness/probe.sh"
source "$KB_INCLUDE/harness/sanitizer.sh"
all_right() { for name in partial padded; do kb_run cases $name || return; done; }

kb_check "every copy gives the bytes that remain, and then zeros" all_right
kb_check "a partial copy at the end of an allocation: memcheck reports a read of 16 bytes" \
  kb_sanitizer_says "Invalid __global__ read of size 16 bytes" memcheck cases partial
kb_check "a partial copy in a padded allocation: memcheck reports nothing" kb_sanitized memcheck cases padded
kb_check "a partial copy before unwritten padding: initcheck reports a read of 16 bytes" \
  kb_sanitizer_says "Uninitialized __global__ memory read of size 16 bytes" initcheck cases padded

#!/usr/bin/env bash
source "$(dirname "$0")/../../../include/harness/probe.sh"
kb_build cases cases.cu

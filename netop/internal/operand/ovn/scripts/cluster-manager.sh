#!/bin/bash
load_overrides _master
run_ovnkube --init-cluster-manager="$K8S_NODE" "$@"

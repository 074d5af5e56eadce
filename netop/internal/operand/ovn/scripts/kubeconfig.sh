#!/bin/bash
# Leaves a kubeconfig on the host for whoever is to act as this node.
echo "$NODE_KUBECONFIG" >/etc/ovn/kubeconfig

#!/bin/bash
# Ends the monitor alone, so that the associations outlive the container.
dormant || host_monitors || signal_monitor TERM || true

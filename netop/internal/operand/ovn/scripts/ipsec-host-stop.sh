#!/bin/bash
# Ends the monitor alone, so that the associations outlive the container.
dormant || signal_monitor TERM || true

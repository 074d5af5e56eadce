#!/bin/bash
trap 'exit 0' TERM INT
sleep infinity &
wait

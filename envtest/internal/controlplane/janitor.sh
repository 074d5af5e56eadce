#!/bin/sh
# Leads the servers' process group. Standard input ends when the test process
# does, however it dies; then the servers and their folder, $1, go too.
trap '' HUP INT QUIT TERM
read -r _
kill -QUIT 0 # ends a Go program at once, and spares this shell
rm -rf -- "$1" || rm -rf -- "$1"
kill -KILL 0

#!/bin/sh
# Runs a command "on" the node $1, whose programs answer from nodes/$1.
root=${0%/*}
NODE=$root/nodes/$1
PATH=$root/bin:$PATH
export NODE PATH
[ -d "$NODE" ] || { echo "ssh: connect to host $1 port 22: No route to host" >&2; exit 255; }
exec sh -c "$2"

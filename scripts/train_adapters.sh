#!/bin/sh
# Rebuilds the bundled commonsense adapters: sh scripts/train_adapters.sh DATA OUT
# Each stage goes on from the best epoch of the one before, and keeps its rank.
set -eu
data=$1 out=$2
stages=$(mktemp -d)
trap 'rm -rf "$stages"' EXIT
mkdir -p "$out"

stage() {
    set_name=$1 start=$2 target=$3 epochs=$4 rate=$5
    shift 5
    kbqa commonsense train "$data/$set_name" --start "$stages/$start" --out "$target" \
        --epochs "$epochs" --set "learning_rate=$rate" "$@"
}

# ConceptNet's later stages narrow down to its surest tuples, which come first.
kbqa commonsense train "$data/conceptnet" --out "$stages/first"
stage conceptnet first "$stages/a" 1 0.001 --set rank=64
stage conceptnet a "$stages/b" 2 0.0008 --set first_tuples=45000
stage conceptnet b "$stages/c" 2 0.0006 --set first_tuples=20000
stage conceptnet c "$out/conceptnet" 1 0.0003 --set first_tuples=8000

kbqa commonsense train "$data/atomic" --out "$stages/events"
stage atomic events "$stages/wider" 3 0.0007 --set rank=32
stage atomic wider "$out/atomic" 1 0.0003 --set dropout=0.1

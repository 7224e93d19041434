#!/bin/sh
# Rebuilds the bundled model: sh scripts/train_bundled.sh DATA OUT [more options of kbqa train]
# DATA holds simplequestions/, wikidata/ and webqsp/, as docs/training.md describes.
set -eu
data=$1 out=$2
shift 2
exec kbqa train --preset transfer --set precision=mixed_bfloat16 --resume --out "$out" \
    --kb "$data/simplequestions/freebase-slice.txt" \
    --names "$data/simplequestions/freebase-slice.name.txt" \
    --train "$data/simplequestions/annotated_fb_data_train.txt" \
    --train "$data/wikidata/annotated_wd_data_train.txt" \
    --train "$data/webqsp/WebQSP.RE.train.with_boundary.withpool.dlnlp.txt" \
    --valid "$data/simplequestions/annotated_fb_data_valid.txt" \
    --valid "$data/wikidata/annotated_wd_data_valid.txt" "$@"

#!/bin/sh
# Rebuilds the bundled model: sh scripts/train_bundled.sh DATA OUT [more options of kbqa train]
# DATA holds simplequestions/, wikidata/ and webqsp/, as docs/training.md describes.
set -eu
data=$1 out=$2
shift 2
simple=$data/simplequestions
set -- --resume --set precision=mixed_bfloat16 --train "$simple/annotated_fb_data_train.txt" \
    --kb "$simple/freebase-slice.txt" --names "$simple/freebase-slice.name.txt" "$@"

[ -d "$out.first" ] || kbqa train --preset transfer --out "$out.first" "$@" \
    --train "$data/wikidata/annotated_wd_data_train.txt" \
    --train "$data/webqsp/WebQSP.RE.train.with_boundary.withpool.dlnlp.txt" \
    --valid "$simple/annotated_fb_data_valid.txt" \
    --valid "$data/wikidata/annotated_wd_data_valid.txt"
kbqa train --preset priors --init "$out.first" --out "$out" "$@" \
    --valid "$simple/valid.replace_ne.withpool"
rm -r "$out.first"
kbqa train-chooser --model "$out" --resume \
    --kb "$simple/freebase-slice.txt" --names "$simple/freebase-slice.name.txt" \
    --train "$simple/annotated_fb_data_train.txt" --valid "$simple/annotated_fb_data_valid.txt" \
    --leave-out "$simple/annotated_fb_data_test.txt"

#!/bin/sh
# Starts Trino on loopback, and runs the seeded random queries on it. It needs 3 GB of memory.
#
#   micromamba create -y -p FOLDER -c conda-forge trino-server
#   .venv/bin/pip install '.[trino]'
#   sh benchmarks/trino.sh FOLDER [PYTEST'S ARGUMENTS]
set -eu
installed=$1 port=${PORT:-18080} own=$(mktemp -d)
shift
cd "$(dirname "$0")/.."
mkdir -p "$own/etc/catalog" "$own/plugins"
ln -s "$installed/opt/trino-server/plugin/memory" "$own/plugins"
echo connector.name=memory >"$own/etc/catalog/memory.properties"
printf '%s\n' -Xmx2G -XX:TieredStopAtLevel=1 -XX:+UseG1GC -Djdk.attach.allowAttachSelf=true >"$own/etc/jvm.config"
printf '%s\n' node.environment=test node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1 \
    "plugin.dir=$own/plugins" >"$own/etc/node.properties"
printf '%s\n' "http-server.http.port=$port" "discovery.uri=http://127.0.0.1:$port" \
    >"$own/etc/config.properties"
PATH="$installed/bin:$PATH" python3 "$installed/opt/trino-server/bin/launcher.py" run \
    --etc-dir "$own/etc" --data-dir "$own" >"$own/log" 2>&1 &
trino=$!
trap 'kill $trino || true; rm -r "$own"' EXIT
trap exit INT TERM
until grep -q "SERVER STARTED" "$own/log"; do
    kill -0 $trino || { cat "$own/log"; exit 1; }
    sleep 1
done
KBQA_TEST_TRINO=127.0.0.1:$port .venv/bin/pytest -k trino "${@:-tests/databases}"

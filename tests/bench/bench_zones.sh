#!/usr/bin/env bash
# What a zone costs, counted and traced. TRACY_PREFIX names an installed Tracy client.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

ZONES=4000000
read -ra flags < <(pkg-config --cflags --libs rankwise)
cc -O2 -I"$ROOT/lib" "$ROOT/tests/bench/zone_cost.c" -o ours "${flags[@]}"

floor() { ./ours clock; }
counted() { ./ours; }
traced() { RANKWISE_TRACE_MB=64 RANKWISE_OUT=traced ./ours; }
tracy() { ./tracy; }

bench_title 'Zones'
peers=()
if [[ ${TRACY_PREFIX-} ]]; then
    c++ -O2 -x c++ -DWITH_TRACY -DTRACY_ENABLE -I"$ROOT/lib" -I"$TRACY_PREFIX/include/tracy" \
        "$ROOT/tests/bench/zone_cost.c" -o tracy -L"$TRACY_PREFIX/lib" -Wl,-rpath,"$TRACY_PREFIX/lib" \
        -lTracyClient -pthread -ldl && peers=(tracy)
    export TRACY_ONLY_LOCALHOST=1 TRACY_NO_SYS_TRACE=1
else
    bench_missing Tracy 'set TRACY_PREFIX'
fi
read -r floor counted traced tracy < <(interleave 7 floor counted traced "${peers[@]}")
bytes=$(calc "$(cat traced/latest/*.prof | wc -c) / $ZONES")

bench_row 'one zone' "$counted ns" "two clock reads $floor ns${tracy:+; Tracy $tracy ns}" \
    '1.2x the floor' "$counted <= 1.2 * $floor"
bench_row "profile after $ZONES zones" "$(cat out/latest/*.prof | wc -c) B" ''
if [[ $tracy ]]; then
    tracy_bytes=$(calc "$(peak_megabytes ./tracy) * 1e6 / $ZONES")
    bench_row 'one traced zone' "$traced ns" "Tracy $tracy ns; floor $floor ns" "0.7x Tracy" "$traced <= 0.7 * $tracy"
    bench_row 'its bytes' "$bytes B" "Tracy $tracy_bytes B" 'a quarter' "$bytes <= $tracy_bytes / 4"
else
    bench_row 'one traced zone' "$traced ns, $bytes B" "floor $floor ns"
fi

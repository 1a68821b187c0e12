#!/usr/bin/env bash
# The plotfile commands on 1 GiB in the page cache, beside AMReX's tools, yt, cat and cp.
#   AMREX_TOOLS    a folder with fextrema, fcompare, fsnapshot and Palette (AMReX's Tools/Plotfile)
#   PEER_SECONDS   how long a peer may run on, once our target is met (default 4)
#   PLOTFILE_HUGE  if set, also measure memory on 10 GiB; that needs 25 GB of disk
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
PATH=$BUILD/tests/plotfile:$PATH
PYTHON=${PYTHON:-/usr/bin/python3}
PEER_SECONDS=${PEER_SECONDS:-4}

read_one() { seconds cat a/Level_0/Cell_D_*; }
statistics() { seconds inspect-plotfile a; }
comparison() { seconds compare-plotfiles a b; }
slice_z() { seconds render-plotfile a -o a.png; }
slice_x() { seconds render-plotfile a --slice x -o a.png; }
viewer() { seconds render-plotfile a -o a.html; }
# Each output goes at once, or writing it back to disk would slow the next.
to_hdf5() { seconds convert-plotfile a a.h5 && rm a.h5; }
copy() { seconds cp -r --reflink=never a b && rm -r b; }

# `seconds` would send what cat prints to a file.
cat() { command cat "$@" >/dev/null; }

# stop_after SECONDS COMMAND...: a peer that is stopped has been measured, and has not failed.
stop_after() { timeout "$@" || (($? == 124)); }

# beside WHAT OURS FLOOR TIMES PEER-NAME COMMAND...
beside() {
    local what=$1 ours=$2 floor=$3 times=$4 name=$5 limit peer over=
    shift 5
    if ! command -v "$1" >/dev/null; then
        bench_row "$what" "$ours s" "$floor"
        return
    fi
    limit=$(calc "$times * $ours + $PEER_SECONDS")
    peer=$(seconds stop_after "$limit" "$@" 2>peer.log)
    if [[ $(calc "($peer >= $limit)") == 1 ]]; then
        over='>'
    elif [[ -s peer.log ]]; then
        bench_row "$what" "$ours s" "$floor; $name $(<peer.log)"
        return
    fi
    bench_row "$what" "$ours s" "$name $over$peer s, $over$(calc "$peer / $ours")x; $floor" \
        "${times}x" "$peer >= $times * $ours"
}

measure_memory() {
    local most
    most=$({
        peak_megabytes inspect-plotfile a && echo
        peak_megabytes compare-plotfiles a "$1" && echo
        peak_megabytes render-plotfile a -o a.png && echo
        peak_megabytes render-plotfile a -o a.html && echo
        rm -f a.h5 && peak_megabytes convert-plotfile a a.h5
    } | sort -g | tail -n 1)
    bench_row 'peak memory, the most of the four commands' "$most MB" '' 'under 128 MB' "$most < 128"
}

# measure TITLE CELLS BOX VARIABLES
measure() {
    local copied read stats compared across_z across_x converted tools=${AMREX_TOOLS:-/nowhere}
    bench_title "Plotfiles: 1 GiB, $1"
    make_cube a "$2" "$3" "$4" 4
    read -r copied converted < <(interleave 5 copy to_hdf5)
    cp -r a b
    read -r read stats compared across_z across_x < <(interleave 3 read_one statistics comparison slice_z slice_x)

    beside statistics "$stats" "cat $read s" 6 fextrema "$tools/fextrema" a
    beside comparison "$compared" "2 cat $(calc "2 * $read") s" 6 fcompare "$tools/fcompare" a b
    beside 'a slice across z, as PNG' "$across_z" "across x $across_x s" 10 fsnapshot \
        "$tools/fsnapshot" -v v0 -n 2 -p "$tools/Palette" a
    bench_row 'a viewer, with all cells searched for NaN' "$(interleave 3 viewer) s" "statistics $stats s"
    beside 'conversion to HDF5' "$converted" "cp $copied s" 6 yt \
        "$YT_PYTHON" "$ROOT/tests/plotfile/programs/yt_to_hdf5.py" a a.h5
    bench_row 'conversion to HDF5' "$converted s" "cp $copied s" 'within 2x' "$converted <= 2 * $copied"
    measure_memory b
    rm -rf a a.* b
}

YT_PYTHON=$PYTHON
"$PYTHON" -c 'import yt, h5py' 2>/dev/null || YT_PYTHON=/nowhere

measure 'one variable in 64 boxes' 512 128 1
measure 'one variable in 103,823 boxes' 512 11 1
measure 'twenty variables in 27 boxes' 189 64 20
measure 'twenty variables in 103,823 boxes' 188 4 20
if [[ -n ${PLOTFILE_HUGE-} ]]; then
    bench_title 'Plotfiles: 10 GiB, one variable in 1,000,000 boxes'
    make_cube a 1100 11 1 16
    measure_memory a
fi
[[ -x ${AMREX_TOOLS-}/fextrema ]] || bench_missing 'fextrema, fcompare and fsnapshot' 'set AMREX_TOOLS'
[[ -x $(command -v "$YT_PYTHON") ]] || bench_missing 'yt and h5py' 'set PYTHON'

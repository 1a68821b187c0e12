#!/usr/bin/env bash
# bundle.sh BUILD BIN MPIEXEC ARCHIVE: pack what `make test-gpu` runs, laid out as a checkout is,
# with MPICH, jq, shunit2 and every library but glibc's.
set -euo pipefail
build=$1 bin=$2 mpiexec=$(readlink -f "$(command -v "$3")") archive=$4
most_bytes=$((50 << 20))
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/rankwise-gpu

mkdir -p "$tree"/{build/share,bundled/{bin,lib}}
cp -R "$bin" "$tree/bin"
cp -R share "$tree"
cp -R --parents tests/{support/common.sh,solver/{common,gpu_cases}.sh,bench/gpu_figures.sh} \
    tests/runtime/gpu/{cases.sh,on_gpu.sh,run_on_gpu.sh,gpu_program.cu} "$tree"
(cd "$build" && cp -RP --parents lib/*.so* tests/runtime/gpu/real/gpu_program tests/bench/gpu_baseline "$tree/build")
[[ ! -d $build/libexec ]] || cp -R "$build/libexec" "$tree/build"
ln -s ../../share "$tree/build/share/rankwise"
ln -s tests/runtime/gpu/run_on_gpu.sh "$tree/test-gpu"
chmod +x "$tree/test-gpu"

cp "$mpiexec" "${mpiexec%/*}/hydra_pmi_proxy" "$(command -v jq)" "$tree/bundled/bin"
cp "${SHUNIT2:-$(command -v shunit2 || echo /usr/share/shunit2/shunit2)}" "$tree/bundled/bin/shunit2"
for name in mpiexec mpirun {mpiexec,mpirun}.mpich; do
    [[ -e $tree/bundled/bin/$name ]] || ln -s "${mpiexec##*/}" "$tree/bundled/bin/$name"
done

find "$tree" -type f -perm -u+x -exec ldd {} + 2>/dev/null | awk '$3 ~ /^\// { print $3 }' | sort -u |
    grep -vE '/lib(c|m|dl|rt|util|pthread|resolv|rankwise[a-z-]*)\.so' >"$scratch/libraries" || true
xargs -d '\n' cp -Ln -t "$tree/bundled/lib" <"$scratch/libraries"
glibc=$(find "$tree" -type f -exec readelf -V {} + 2>/dev/null | grep -oE 'GLIBC_2[0-9.]+' | sort -uV | tail -n 1 || true)

tar -C "$scratch" -czf "$archive" rankwise-gpu
bytes=$(stat -c %s "$archive")
echo "$archive: $((bytes >> 20)) MiB. It needs glibc ${glibc#GLIBC_} or later. Unpack it, and run rankwise-gpu/test-gpu."
((bytes < most_bytes)) || { echo "that is more than $((most_bytes >> 20)) MiB" >&2 && exit 1; }

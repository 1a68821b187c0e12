#!/usr/bin/env bash
# The library as a user links it, and what the commands load.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_views_are_copies_only_where_the_numbers_must_be_converted() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs rankwise-plotfile)
    run cc -std=c11 -Wall -Werror "$ROOT/tests/plotfile/programs/sum_boxes.c" "${flags[@]}" -o sum_boxes
    assert_status 0
    run c++ -fsyntax-only -x c++ "$ROOT/tests/plotfile/programs/sum_boxes.c" "${flags[0]}"
    assert_status 0
    in_python <<'END'
for name, path, expected in samples():
    converted = "32" in expected.get("fab_format", "") or "ascii" in name
    for line, level in zip(command("./sum_boxes", path).stdout.splitlines(), expected["levels"]):
        total, copies = line.split()
        assert int(copies) == converted * level["boxes"], name
        assert_close(float(total), level["stats"][expected["variables"][0]]["sum"], name)
END
}

test_only_the_public_names_are_exported() {
    assertEquals '' "$(nm -D --defined-only "$BUILD/lib/librankwise-plotfile.so" | grep -v ' plotfile_')"
}

test_hdf5_is_loaded_only_for_an_hdf5_file() {
    LD_DEBUG=files run convert-plotfile "$SAMPLES/2d_single" a
    assert_lacks "$ERR" libhdf5
    assert_lacks "$ERR" libmpi
    LD_DEBUG=files run convert-plotfile a a.h5
    assert_has "$ERR" libhdf5
}

# These three files are all that changes with HDF5=0 PNG=0 GIF=0.
test_without_the_optional_libraries_each_feature_says_what_it_lacks() {
    local name libraries
    read -ra libraries < <(pkg-config --libs jansson zlib)
    cc -D_GNU_SOURCE -I"$ROOT/lib" -I"$ROOT/lib/include" -c "$ROOT"/lib/plotfile/{io/h5,image/png,image/gif}.c
    for name in convert render; do
        cc "$BUILD/obj/tools/lib/cmd/$name-plotfile.o" h5.o png.o gif.o "$BUILD/obj/libtools.a" \
            "${libraries[@]}" -pthread -lm -o "$name"
    done
    rm ./*.o
    take 2d_single
    run ./convert plt a.h5
    assert_has "$ERR" 'built without HDF5'
    run ./convert "$SAMPLES/rankwise_v1.h5" a
    assert_has "$ERR" 'built without HDF5'
    run ./render plt -o a.png
    assert_has "$ERR" 'built without libpng'
    run ./render plt -o a.gif
    assert_has "$ERR" 'built without giflib'
    assert_only convert plt render
}

run_tests "$@"

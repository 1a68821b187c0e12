#!/usr/bin/env bash
# A damaged plotfile gets an error that names the file and the field, and leaves no output.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# refused PATH MESSAGE
refused() {
    local output
    # Under caps of 256 MiB and 5 s of processor time.
    RANKWISE_THREADS=2 run prlimit --data=$((256 << 20)) --cpu=5 inspect-plotfile "$1"
    assert_status 1
    assert_matches "$ERR" "$2"
    run compare-plotfiles "$1" "$1"
    assert_status 1
    for output in new new.h5; do
        run convert-plotfile "$1" "$output"
        assert_status 1
        assert_matches "$ERR" "$2"
    done
    assert_only "$1"
}

# edited SAMPLE FILE SED-SCRIPT MESSAGE
edited() {
    take "$1"
    sed -i "$3" "plt/$2"
    refused plt "$4"
}

test_headers_that_contradict_themselves() {
    edited 2d_aniso Header '5s/2/7/' 'plt/Header:5: dimension: 7 is not from 1 to 3'
    edited 2d_aniso Header '6s/.*/soon/' "plt/Header:6: time: expected a number, found 'soon'"
    edited 2d_aniso Header '10s/2 4/2 3/' 'plt/Header: refinement ratios: 3 after level 1'
    edited 2d_aniso Header '13s/0.25/-1/' 'plt/Header: level 0: the cell size is -1'
    edited 2d_aniso Header '14s/0.125/0.5/' 'plt/Header: cell sizes: level 1 ends at x = 12'
    edited 2d_aniso Header '11s/(11,7)/(5,7)/' 'level 0: box .* is not inside the domain'
    edited 2d_aniso Header '1s/.*/CheckPointVersion_1.0/' 'a checkpoint, not a plotfile'
    edited 2d_aniso Level_1/Cell_H '3s/2/3/' 'Level_1/Cell_H:3: number of components: 3, but the Header names 2'
    edited 2d_aniso Level_0/Cell_H 's/00000 0$/00000 8/' 'Cell_D_00000: the FAB header at byte 8'
    edited 2d_ghost Level_0/Cell_H '4s/2/1/' "the FAB header at byte .* has box .* but the level's header has"
    edited 2d_particles tracer/Header 's/^40$/39/' 'tracer/Header: number of particles: 39, but the boxes hold 40'
}

test_huge_sizes_are_refused_before_memory_is_taken() {
    edited 2d_aniso Header '2s/.*/100001/' 'Header:2: number of variables: .* 0 to 100000'
    edited 2d_aniso Header '7s/.*/32/' 'Header:7: finest level: .* 0 to 31'
    edited 2d_aniso Header '11s/(11,7)/(1000000001,7)/' 'Header:11: domains: .* to 1000000000'
    edited 2d_aniso Level_0/Cell_H '4s/.*/1000001/' 'Cell_H:4: ghost width: .* 0 to 1000000'
    edited 2d_aniso Level_0/Cell_H '5s/.*/(1073741825 0/' 'Cell_H:5: number of boxes: .* 0 to 1073741824'
    edited 2d_particles tracer/Header '3s/.*/5001/' 'Header:3: number of real components: .* 0 to 5000'
    edited 2d_particles tracer/Header 's/^0 16 0/4194304 16 0/' 'tracer/Header:.* 0 to 4194303'
    edited 2d_particles tracer/Header 's/^0 16 0/0 2147483648 0/' 'tracer/Header:.* 0 to 2147483647'
    take 2d_aniso
    truncate -s 0 plt/Header && truncate -s 100G plt/Header
    refused plt 'Header:1: version: the line is longer than 4194304 bytes'
    edited 2d_aniso Level_0/Cell_H '5s/.*/(1000000000 0/' 'Cell_H:5: number of boxes: .* more than the rest'
    edited 3d_vismf3 Level_0/Cell_H '4s/.*/999999/' 'Cell_D_00000: the data of box 0'
    edited 2d_particles tracer/Header 's/^0 16 0/0 2000000000 0/' 'DATA_00000 has only'
    rm -r plt
    printf 'FAB: 0 0 IEEE\n((0,0,0) (99999999,99999999,99999999) (0,0,0)) 9\n' >huge.fab
    refused huge.fab 'huge.fab: the data of box 0'
}

test_each_file_missing_or_cut_short() {
    local file
    for file in Header Level_1/Cell_H Level_1/Cell_D_00000 tracer/Header tracer/Level_1/DATA_00000; do
        take 2d_particles
        truncate -s -5 "plt/$file"
        refused plt 'plt/(Level_1|tracer)'
        truncate -s $(($(stat -c %s "plt/$file") / 2)) "plt/$file"
        refused plt "plt/$file.*(cut short|ends)"
        rm "plt/$file"
        refused plt "plt/$file: No such file"
    done
}

test_hdf5_cut_short_or_of_another_kind() {
    head -c 9000 "$SAMPLES/amrex_3d_single_dset.h5" >cut.h5
    refused cut.h5 'cut.h5: .*cut short'
    rm cut.h5
    convert-plotfile "$SAMPLES/2d_single" other.vtkhdf
    refused other.vtkhdf 'other.vtkhdf: it has no Chombo_global'
}

test_hdf5_that_contradicts_itself() {
    in_python <<'END'
import h5py, shutil
for message, place, key, value in [
        ("num_levels: 99 is not", "/", "num_levels", 99),
        ("level_1: prob_domain is missing", "/", "num_levels", 2),
        ("num_components: 100001 is not", "/", "num_components", 100001),
        ("Species/0: num_reals: 5001 is not", "Species/0", "num_reals", 5001),
        ("needs a newer Rankwise", "/", "rankwise_version", 2),
        ("data:offsets=0 does not fit box 0", "level_0/data:offsets=0", 1, 2**60),
        ("is not inside the domain", "level_0/boxes", 0, (0, 0, 0, 2**31 - 1, 1, 1)),
        ("Species/0: name", "Species/0", "name", "../outside"),
        ("Species/1: columns", "Species/1/columns", 2, 1000),
        ("Species/1: level_0", "Species/1/level_0", 1, 10**15)]:
    shutil.copyfile(f"{SAMPLES}/rankwise_v1.h5", "a.h5")
    with h5py.File("a.h5", "r+") as file:
        (file[place].attrs if isinstance(key, str) else file[place])[key] = value
    said = command("convert-plotfile", "a.h5", "plt", status=1).stderr
    assert "a.h5: " in said and message in said, said
END
    assert_only a.h5
}

test_things_that_are_no_plotfile() {
    echo hello >notes
    refused notes 'notes: not a plotfile'
    rm notes
    take 2d_single
    rm plt/Level_0/Cell_D_00000
    mkfifo plt/Level_0/Cell_D_00000
    refused plt 'Cell_D_00000: not a plain file'
}

test_no_picture_comes_of_a_damaged_file() {
    local output
    take 2d_single
    truncate -s -8 plt/Level_0/Cell_D_00000
    for output in a.png a.gif a.html; do
        run render-plotfile plt -o "$output"
        assert_status 1
        assert_has "$ERR" plt/Level_0/Cell_D_00000
    done
    assert_only plt
}

test_a_write_that_fails_leaves_the_old_output() {
    local output
    make_cube plt 48 16 1
    for output in a.h5 a.vtkhdf a.npy a; do
        echo old >"$output"
        run bash -c "trap '' XFSZ; ulimit -f 200; exec convert-plotfile plt $output"
        assert_status 1
        assert_matches "$ERR" "writing $output.*: File too large"
        assertEquals old "$(<"$output")"
    done
    for output in a.png a.gif a.html; do
        echo old >"$output"
        run bash -c "trap '' XFSZ; ulimit -f 4; exec render-plotfile plt -o $output"
        assert_status 1
        assert_has "$ERR" "$output: File too large"
        assertEquals old "$(<"$output")"
    done
    assert_only a a.gif a.h5 a.html a.npy a.png a.vtkhdf plt
}

run_tests "$@"

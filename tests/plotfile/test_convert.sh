#!/usr/bin/env bash
# convert-plotfile. test_yt.sh and readers.sh open its output with other programs.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_every_sample_comes_back_from_hdf5_without_loss() {
    in_python <<'END'
for number, (name, path, expected) in enumerate(samples()):
    convert(path, f"{name}.h5", *["--compress"] * (number % 2))
    convert(f"{name}.h5", name)
    assert compare(path, name)["worst"] is None
    if expected["time"] is not None:
        for level in expected["levels"]:
            del level["ghost"]
        assert_described(name, expected, name)
END
}

test_a_plotfile_of_particles_alone() {
    in_python <<'END'
write("p", [8, 8], None, names=[])
write_dust("p", [(1, 0.5, 0.5, 2)])
convert("p", "p.h5")
convert("p.h5", "back")
compare("p", "back")
assert_close(inspect("back"), {"variables": [], "particles": {"dust": {"sums": {"mass": 2}}}})
END
}

test_our_first_hdf5_version_still_opens() {
    run compare-plotfiles "$SAMPLES/rankwise_v1.h5" "$SAMPLES/3d_particles"
    assert_status 0
}

test_h5py_reads_many_chunks_and_large_boxes() {
    make_cube plt 75 70 3
    in_python <<'END'
import h5py, numpy
k, j, i = numpy.indices([75] * 3)
cube = [i + 1e3 * j + 1e6 * k + v / 32 for v in range(3)]
for options in [], ["--compress"], ["--float32"], ["--compress", "--float32"]:
    convert("plt", "a.h5", *options)
    convert("plt", "a.vtkhdf", *options)
    kind = "f4" if "--float32" in options else "f8"
    with h5py.File("a.h5") as chombo, h5py.File("a.vtkhdf") as vtk:
        data, level = chombo["level_0/data:datatype=0"], vtk["VTKHDF/Level0"]
        assert data.dtype == kind and bool(data.compression) == ("--compress" in options)
        parts = [numpy.s_[c:f + 1, b:e + 1, a:d + 1] for a, b, c, d, e, f in chombo["level_0/boxes"]]
        assert (data[:] == numpy.concatenate([v[p].ravel() for p in parts for v in cube]).astype(kind)).all()
        parts = [numpy.s_[e:f + 1, c:d + 1, a:b + 1] for a, b, c, d, e, f in level["AMRBox"]]
        for v, values in enumerate(cube):
            expected = numpy.concatenate([values[p].ravel() for p in parts]).astype(kind)
            assert (level[f"CellData/v{v}"][:] == expected).all()
    compare("--rel-tol", 1e-7 * (kind == "f4"), "plt", "a.h5")
convert("plt", "a.npy")
assert (numpy.load("a.npy") == numpy.array(cube).T).all()
END
}

test_hdf5_with_any_chunks_and_filters() {
    make_cube plt 30 11 2
    in_python <<'END'
import h5py
for kind, options in itertools.product(["<f8", "<f4", ">f8"], [
        dict(chunks=(1021,), compression="gzip"), dict(chunks=(7000,), compression="gzip", shuffle=True),
        dict(chunks=(1024,), compression="gzip", fletcher32=True), dict(chunks=(1024,))]):
    convert("--float32", "plt", "a.h5")
    convert("a.h5", "rounded")
    with h5py.File("a.h5", "r+") as file:
        data = file["level_0"].pop("data:datatype=0")[:]
        file["level_0"].create_dataset("data:datatype=0", data=data.astype(kind), **options)
    compare("rounded", "a.h5")
convert("--compress", "plt", "a.h5")
with h5py.File("a.h5") as file:
    place = file["level_0/data:datatype=0"].id.get_chunk_info(1).byte_offset
with open("a.h5", "r+b") as file:
    file.seek(place + 40)
    file.write(b"damage")
assert "a.h5: its data are damaged" in command("inspect-plotfile", "a.h5", status=1).stderr
END
}

test_noise_is_stored_and_patterns_are_still_compressed() {
    in_python <<'END'
import h5py, numpy
noise = numpy.random.default_rng(1).random((256, 256))
for name, values, most in ("noise", noise, 0.9), ("rows", noise[[0] * 256], 0.05):
    write(name, [256, 256], lambda level, v, c: values[c[1], c[0]], [cut((0, 0), (255, 255), 256)])
    convert("--compress", name, "a.h5")
    with h5py.File("a.h5") as file:
        data = file["level_0/data:datatype=0"]
        assert (data[:] == values.ravel()).all() and data.id.get_storage_size() < most * values.nbytes
END
}

test_many_variables_in_many_boxes() {
    make_cube plt 4 1 5000
    in_python <<'END'
convert("plt", "a.h5")
convert("a.h5", "back")
assert open("back/Level_0/Cell_H").read() == open("plt/Level_0/Cell_H").read()
last = open("back/Level_0/Cell_H").read().split()[-1]
assert last == "".join(f"{3003003 + v / 32:.17e}," for v in range(5000))
END
}

test_scattered_particles_go_to_the_boxes_that_hold_them() {
    in_python <<'END'
import h5py, numpy
write("p", [40, 40], lambda *_: 1, [cut((0, 0), (39, 39), 3)])
dust = numpy.random.default_rng(1).random((500000, 3))
write_dust("p", [(i + 1, *row) for i, row in enumerate(dust.tolist())])
convert("p", "p.h5")
with h5py.File("p.h5") as file:
    cells = (file["level_0/particles:data"][:].reshape(-1, 5)[:, 2:4] * 40 + 1e-7).astype(int)
    boxes = numpy.array(file["level_0/boxes"][:].tolist()).repeat(file["level_0/particles:offsets"], 0)
assert (boxes[:, :2] <= cells).all() and (cells <= boxes[:, 2:]).all()
convert("p", "q")
compare("p", "q")
compare("q", "p.h5")
END
}

test_what_is_not_read_leaves_the_mesh_readable_and_is_said() {
    take 2d_particles
    sed -i '1s/Two_Dot_Zero/One_Dot_One/' plt/tracer/Header
    cp plt/Level_1/Cell_H plt/Level_1/Nu_nd_H
    in_python <<'END'
assert inspect("plt")["levels"] == inspect(f"{SAMPLES}/2d_particles")["levels"]
assert "'tracer'" in inspect("plt")["notes"][0] and "'tracer'" in command("inspect-plotfile", "plt").stdout
assert "'tracer'" in compare("plt", "plt", status=1)["structure"][0]
for output in "a", "a.h5":
    said = convert("plt", output)
    assert "'tracer'" in said and "'Level_1/Nu_nd'" in said, said
END
}

test_an_array_has_the_finest_value_everywhere() {
    in_python <<'END'
import numpy
for name, path, expected in samples():
    if "nan" in name or "ieee32" in name or expected["kind"] != "plotfile":
        continue
    convert("-v", expected["variables"][0], path, f"{name}.npy")
    array, formula, levels = numpy.load(f"{name}.npy"), expected["formula"], expected["levels"]
    fits = numpy.zeros(array.shape, bool)
    for number, level in enumerate(levels):
        value = formula["base"] + 5 * number + formula["t"]
        for axis, index in enumerate(numpy.indices(array.shape)):
            dx = level["dx"][axis]
            position = expected["prob_lo"][axis] + (index // round(dx / levels[-1]["dx"][axis]) + 0.5) * dx
            value = value + formula["gradient"][axis] * position
        here = numpy.isclose(array, value * formula["scale"][0], rtol=1e-6)
        fits |= here
    assert fits.all() and here.sum() == levels[-1]["cells"], name
write("part", [4, 2], lambda *_: 7, [[((1, 0), (2, 1))]])
assert "are NaN" in convert("part", "part.npy")
assert str(numpy.load("part.npy")[:, 0]) == "[nan  7.  7. nan]"
END
}

test_a_smaller_plotfile() {
    in_python <<'END'
levels = [cut((0, 0), (15, 15), 6), cut((4, 4), (19, 19), 8), cut((8, 8), (11, 11), 8)]
write("p", [16, 16], lambda level, v, c: 1e4 * level + 100 * c[1] + c[0] + v / 10, levels, names="abc")
write_dust("p", [(1, 0.1, 0.1, 1), (2, 0.5, 0.5, 1), (3, 0.3, 0.9, 1)])
convert("-v", "c,a", "--region", "0.26:0.75,0.375:", "--float32", "p", "small")
assert_close(inspect("small"), {
    "variables": ["c", "a"], "prob_lo": [0.25, 0.375], "prob_hi": [0.75, 1],
    "levels": [{"cells": 80}, {"cells": 96}], "particles": {"dust": {"sums": {"id": 5}}}})
assert inspect("--cell", "1:1,2", "small")["values"] == {"a": 11409, "c": 11409.2001953125}
convert("--max-level", 0, "p", "coarse")
assert len(inspect("coarse")["levels"]) == 1
compare("--max-level", 0, "p", "coarse")
END
}

test_what_a_format_cannot_hold_is_said() {
    in_python <<'END'
for sample, output, text in [
        ("2d_particles", "a.vtkhdf", "'tracer' is left out"), ("2d_particles", "a.npy", "'tracer' is left out"),
        ("2d_names", "a.vtkhdf", "'a/b' becomes"), ("2d_ghost", "a.h5", "ghost cells"),
        ("2d_rz", "a.h5", "Cartesian"), ("3d_single", "a.h5", "cubes"), ("2d_names", "a", "blanks")]:
    assert text in convert(f"{SAMPLES}/{sample}", output), (sample, output)
assert convert(f"{SAMPLES}/2d_single", "a.h5") == ""
write("p", [4], lambda *_: 1e300)
os.mkdir("p/raw_fields")
with open("p/job_info", "w") as file:
    file.write("mine")
said = convert("--float32", "p", "q")
assert "became Inf" in said and "'raw_fields'" in said and open("q/job_info").read() == "mine", said
assert "'job_info'" in convert("p", "q.h5")
END
}

test_a_series_gets_a_list_in_numeric_order() {
    local name
    for name in plt100000 plt00020 plt99999; do cp -r "$SAMPLES/series_plt00010" "$name"; done
    run convert-plotfile --to hdf5 plt* all
    assert_status 0
    assertEquals 'plt00020.h5 plt99999.h5 plt100000.h5' "$(xargs <all/series.visit)"
    run compare-plotfiles all/plt99999.h5 plt99999
    assert_status 0

    run convert-plotfile plt00020 ./plt00020 twice
    assert_has "$ERR" 'would both become'

    run convert-plotfile plt*
    assert_status 1
    assert_has "$ERR" 'the last argument names the output'

    rm -f plt100000/Header
    run convert-plotfile plt* run.h5
    assert_status 1
    assert_has "$ERR" 'plt100000/Header: No such file, so the folder is not a plotfile'
    assertEquals 'run_plt00020.h5 run_plt99999.h5' "$(xargs <run.visit)"
}

test_nothing_is_overwritten() {
    take 2d_single
    run convert-plotfile plt ./plt/
    assert_status 1
    mkdir notes && touch notes/mine
    run convert-plotfile plt notes
    assert_status 1
    run convert-plotfile plt a.txt
    assert_status 2
    for _ in 1 2; do convert-plotfile plt a.h5 && convert-plotfile plt b; done
    assert_only a.h5 a.h5.old.1 b b.old.1 notes plt
}

has_draft() {
    compgen -G '.a.*.part' >/dev/null
}

# interrupted SIGNAL STATUS COMMAND...
interrupted() {
    RANKWISE_THREADS=1 "${@:3}" &
    wait_until 60 has_draft
    kill "-$1" $!
    wait $! 2>/dev/null
    assertEquals "$2" $?
}

test_a_signal_leaves_no_draft_and_a_kill_no_output() {
    # Sparse, so it costs nothing to make, and far too large to finish.
    printf 'FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))((0,0) (262143,262143) (0,0)) 1\n' >big.fab
    truncate -s +512G big.fab
    interrupted TERM 143 convert-plotfile --compress big.fab a.h5
    interrupted TERM 143 render-plotfile big.fab -o a.gif
    assert_only big.fab
    interrupted KILL 137 convert-plotfile --compress big.fab a.h5
    assertEquals big.fab "$(ls)"
}

run_tests "$@"

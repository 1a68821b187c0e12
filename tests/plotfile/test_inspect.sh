#!/usr/bin/env bash
# inspect-plotfile, against what AMReX read from the samples and against analytic values.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_every_sample_reads_as_amrex_read_it() {
    in_python <<'END'
for name, path, expected in samples():
    assert_described(path, expected, name)
    for probe in expected["probes"]:
        cell = f"{probe['level']}:{','.join(map(str, probe['index']))}"
        found = inspect("--cell", cell, path)["values"][probe["variable"]]
        assert found == probe["value"], (name, probe, found)
END
}

test_integrals_skip_covered_cells_in_each_coordinate_system() {
    in_python <<'END'
pi = math.pi
for number, (coordinates, size, volume) in enumerate([
        (0, [2, 3], 6), (0, [1, 2, 3], 6), (1, [2, 3], pi * 4 * 3), (2, [2], 4 / 3 * pi * 8),
        (2, [2, pi], 4 / 3 * pi * 8), (2, [2, pi, 2 * pi], 4 / 3 * pi * 8)]):
    dim = len(size)
    levels = [cut([0] * dim, [7] * dim, 5), cut([4] * dim, [11] * dim, 6)]
    value = lambda level, v, cell: 1e9 if level == 0 and all(2 <= i <= 5 for i in cell) else 3
    write(f"p{number}", [8] * dim, value, levels, coordinates=coordinates, size=size)
    assert_close(inspect(f"p{number}")["integrals"]["u"], 3.0 * volume, number)
END
}

test_the_first_bad_cell_is_the_lowest_whatever_the_boxes() {
    in_python <<'END'
bad = {(1, 30): math.nan, (20, 9): -math.inf, (33, 9): math.nan}
write("p", [40, 40], lambda level, v, cell: bad.get(cell, 1) if v else 2, names=["good", "bad"])
found = inspect("p")
assert found["first_bad"] == {"bad": {"level": 0, "index": [20, 9], "value": "-inf"}}, found
assert_close(found["levels"][0]["stats"]["bad"], {"nan": 2, "inf": 1, "sum": 1597, "max": 1})
assert "bad is -Inf on level 0, cell (20,9), at x = 0.5125" in command("inspect-plotfile", "p").stdout
command("inspect-plotfile", "--check", "p", status=1)
command("inspect-plotfile", "--check", "-v", "good", "p")
END
}

test_a_series_names_the_first_step_that_went_bad() {
    in_python <<'END'
for step in 20, 99999, 100000, 200000:
    write(f"run/plt{step:05}", [4, 4], lambda *_: math.nan if step > 99999 else 1, step=step)
write("run/plt00020.old.1", [4, 4], lambda *_: math.nan)
for paths in ["run"], sorted(glob.glob("run/plt*")):
    assert_close(inspect(*paths)["first_bad"], {"step": 100000, "last_good": "run/plt99999"})
os.remove("run/plt99999/Header")
said = command("inspect-plotfile", "run", status=1).stdout
assert "The first bad plotfile is run/plt99999" in said and "plt200000" in said, said
assert "inf" not in said, said  # A plotfile that is all NaN has no minimum or maximum.
END
}

test_a_line_has_the_finest_cells_in_order() {
    in_python <<'END'
import csv
levels = [cut((0, 0), (299, 3), 64), cut((100, 0), (359, 3), 50)]
write("p", [300, 4], lambda level, v, cell: cell[0] + cell[1] / 10, levels, names=["a,b"])
rows = list(csv.reader(command("inspect-plotfile", "--line", "x", "--at", "0,0.4", "p").stdout.splitlines()))
assert rows[0] == ["x", "y", "level", "a,b"]
expected = [i + 0.1 for i in range(50)] + [i + 0.3 for i in range(100, 360)] + [i + 0.1 for i in range(180, 300)]
assert [float(row[3]) for row in rows[1:]] == expected
assert_close(inspect("--at", "0.5,0.4", "p"), {"level": 1, "index": [300, 3]})
END
}

test_large_and_small_boxes_give_the_exact_sum_on_any_number_of_threads() {
    local side threads
    for side in 70 3; do
        make_cube "p$side" 70 "$side" 2 3
        for threads in 1 5; do
            RANKWISE_THREADS=$threads run inspect-plotfile --format json "p$side"
            assert_json "$OUT" '.levels[0].stats.v1 | .max == 69069069.03125 and .sum == 343000 * 34534534.53125'
        done
    done
}

test_an_8_bit_fab_and_a_big_endian_one() {
    printf 'FAB: 4 0 IEEE\n((0) (2) (0)) 1\n1  511\n3\n\x00\x0a\xff' >byte.fab
    run inspect-plotfile --format json byte.fab
    assert_json "$OUT" '.levels[0].stats.comp0.sum == 1 + 21 + 511'
    printf 'FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (1 2 3 4 5 6 7 8)))((5) (5) (0)) 1\n\x40\x04\0\0\0\0\0\0' >big.fab
    run inspect-plotfile --format json --cell 0:5 big.fab
    assert_json "$OUT" '.values.comp0 == 2.5'
}

test_headers_as_other_tools_save_them() {
    local edit
    for edit in 's/$/\r/' 's/ *$//' '1s/^/\xef\xbb\xbf/' 's/^2 2 $/2 2 2 /'; do
        take 2d_3lev_r2
        sed -i "$edit" plt/Header plt/Level_*/Cell_H
        run compare-plotfiles plt/Header "$SAMPLES/2d_3lev_r2/"
        assert_status 0
    done
    take 2d_single
    sed -i 's/^$/2 /' plt/Header
    run compare-plotfiles plt "$SAMPLES/2d_single"
    assert_status 0
}

test_a_cell_that_is_not_there_is_an_error() {
    run inspect-plotfile --cell 1:0,0 "$SAMPLES/2d_single"
    assert_status 1
    assert_has "$ERR" 'no level 1'
    run inspect-plotfile --cell 0:999,0 "$SAMPLES/2d_single"
    assert_status 1
    assert_has "$ERR" 'holds cell (999,0)'
    run inspect-plotfile --cell 3,4 "$SAMPLES/2d_single"
    assert_status 2
    run inspect-plotfile -v rh "$SAMPLES/2d_particles"
    assert_has "$ERR" "'rho'"
}

run_tests "$@"

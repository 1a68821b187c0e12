#!/usr/bin/env bash
# compare-plotfiles, with planted differences.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_one_changed_cell_is_found_however_the_levels_are_cut() {
    in_python <<'END'
def make(path, sides, change):
    levels = [cut((0, 0, 0), (9, 7, 5), sides[0]), cut((4, 2, 2), (13, 9, 7), sides[1])[::-1]]
    value = lambda *at: 10 + at[2][0] + (change if at == (1, 1, (7, 8, 3)) else 0)
    write(path, [10, 8, 6], value, levels, names=["u", "v"])
make("a", (10, 4), 0)
make("same", (3, 7), 0)
make("b", (3, 7), 0.5)
make("twin", (10, 4), 0.5)
assert compare("a", "same")["worst"] is None
for other in "b", "twin":
    assert_close(compare("a", other, status=1)["worst"], {
        "level": 1, "variable": "v", "max": 0.5, "relative": 0.5 / 23, "mean": 0.5 / 480,
        "rms": 0.5 / 480**0.5, "worst": {"index": [7, 8, 3], "a": 17, "b": 17.5}})
for option, enough, short in ("--abs-tol", 0.5, 0.49), ("--rel-tol", 0.022, 0.021):
    compare(option, enough, "a", "b")
    compare(option, short, "a", "b", status=1)
compare("-v", "u", "a", "b")
compare("--max-level", 0, "a", "b")
assert "v on level 1, cell (7,8,3)" in command("compare-plotfiles", "b", "a", status=1).stdout
END
}

test_large_boxes_against_small_ones() {
    make_cube a 50 50 11
    make_cube b 50 7 11 3
    run compare-plotfiles a b
    assert_status 0
    printf '\x7f' | dd of=a/Level_0/Cell_D_00000 bs=1 seek=$(($(stat -c %s a/Level_0/Cell_D_00000) - 8)) conv=notrunc status=none
    run compare-plotfiles --format json b a
    assert_json "$OUT" '.worst | .variable == "v10" and .worst.index == [49, 49, 49]'
}

test_a_nan_never_equals_a_number() {
    in_python <<'END'
values = {"one": 1, "nan": math.nan, "inf": math.inf, "minus": -math.inf}
for name, value in values.items():
    write(name, [16, 8], lambda level, v, cell: value if cell == (9, 3) else 1)
for a, b in itertools.product(values, repeat=2):
    found = compare("--abs-tol", 1e308, "--rel-tol", 1e308, a, b, status=a != b)
    assert a == b or found["worst"]["worst"]["index"] == [9, 3]
END
}

test_differences_of_structure() {
    in_python <<'END'
one = lambda *_: 1
base = cut((0, 0), (7, 7), 8)
write("a", [8, 8], one, [base, [((0, 0), (3, 3))]])
for number, (text, other) in enumerate([
        ("only B has the variable 'w'", dict(names=["w", "u"])),
        ("the finest level is 1 in A, and 0 in B", dict(levels=[base])),
        ("only B has 8 of the cells of level 1", dict(levels=[base, [((0, 0), (3, 5))]])),
        ("x goes from 0 to 1 in A, and from 0 to 2", dict(size=[2, 1])),
        ("level 0 has the domain", dict(shape=[8, 16])),
        ("coordinate systems differ", dict(coordinates=1)),
        ("A is 2D and B is 1D", dict(shape=[8], levels=None))]):
    write(f"b{number}", **{"shape": [8, 8], "value": one, "levels": [base, [((0, 0), (3, 3))]], **other})
    assert text in " ".join(compare("a", f"b{number}", status=1)["structure"]), text
    compare(f"b{number}", "a", status=1)
END
}

test_particles_are_paired_by_id_in_any_order() {
    in_python <<'END'
import random
random.seed(1)
dust = [(i + 1, random.random(), random.random(), 2) for i in range(20000)]
mixed = random.sample(dust, len(dust))
heavy = [(i, x, y, 2.25 if i == 777 else m) for i, x, y, m in mixed]
nan = [(i, x, y, math.nan if i == 5 else m) for i, x, y, m in dust]
for name, particles in dict(a=dust, mixed=mixed, heavy=heavy, nan=nan, short=dust[1:], none=None).items():
    write(name, [8, 8], lambda *_: 1)
    particles and write_dust(name, particles)
compare("a", "mixed")
assert_close(compare("a", "heavy", status=1)["worst"], {"variable": "mass", "worst": {"id": 777, "b": 2.25}})
compare("--abs-tol", 0.25, "a", "heavy")
compare("--abs-tol", 1e300, "a", "nan", status=1)
assert compare("a", "short", status=1)["structure"] == ["only A has 1 of the dust, such as id 1 of cpu 0"]
compare("none", "a", status=1)
for name, particles in ("ones", dust), ("mixed_ones", mixed):
    write(name, [8, 8], lambda *_: 1)
    write_dust(name, [(1, *rest) for _, *rest in particles])
compare("ones", "mixed_ones")
write("late", [8, 8], lambda *_: 1)
write_dust("late", [(1, 0, 0, 2.5), *dust[1:-2], dust[-1], dust[-2]])
assert_close(compare("a", "late", status=1)["norms"][-1], {"variable": "mass", "mean": 0.5 / 20000})
END
}

run_tests "$@"

#!/usr/bin/env bash
# render-plotfile's pictures, decoded by Pillow, and its viewer, in Chromium.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# The Python on stdin also has picture(ARGUMENT...), and where(pixels, colour) within the plot.
with_pictures() {
    in_python <<END
import numpy
from PIL import Image
LOW, HIGH, NAN, INF = (0x44, 0x01, 0x54), (0xfd, 0xe7, 0x25), (255, 0, 255), (255, 0x40, 0)
def plot_of(image):
    return numpy.array(image.convert("RGB"))[100:820, 124:844][::-1]
def picture(*words):
    command("render-plotfile", *words, "-o", "a.png")
    return plot_of(Image.open("a.png"))
def where(pixels, colour):
    y, x = numpy.nonzero((pixels == colour).all(axis=2))
    return [x.min(), x.max() + 1, y.min(), y.max() + 1] if len(x) else None
$(cat)
END
}

test_a_cell_is_drawn_where_it_lies_in_each_slice() {
    with_pictures <<'END'
levels = [cut((0, 0, 0), (3, 3, 3), 3), cut((0, 2, 4), (3, 5, 7), 2)]
value = lambda level, v, cell: (level, cell) == (1, (1, 3, 6)) or 9 * ((level, cell) == (0, (0, 1, 3)))
write("p", [4, 4, 4], value, levels)
for plane, across, up in ("z=0.8", 1, 3), ("y=0.4", 1, 6), ("X=0.2", 3, 6):
    pixels = picture("p", "--slice", plane)
    assert where(pixels, HIGH) == [90 * n for n in (across, across + 1, up, up + 1)], plane
    assert where(pixels, LOW) == [0, 720, 0, 720]
assert where(picture("p", "--slice", "z=0.8", "--region", "0:0.25,0.25:0.5"), HIGH) == [360, 720, 360, 720]
assert where(picture("p", "--slice", "z=0.8", "--max-level", 0), HIGH) == [0, 180, 180, 360]
assert not where(picture("p"), (255, 255, 255)) and where(picture("p", "--boxes"), (255, 255, 255))
assert "outside" in command("render-plotfile", "p", "--slice", "z=2", "-o", "b.png", status=1).stderr
END
}

test_one_nan_among_a_million_cells_is_seen() {
    with_pictures <<'END'
values = numpy.ones((1500, 1500))
values[300, 1200], values[1499, 0] = math.nan, math.inf
with open("a.fab", "wb") as file:
    file.write(b"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))((0,0) (1499,1499) (0,0)) 1\n")
    file.write(values.tobytes())
pixels = picture("a.fab")
assert where(pixels, NAN) == [573, 580, 141, 148] and where(pixels, INF) == [0, 4, 716, 720]
END
}

test_a_curve_shows_one_nan_and_one_spike() {
    with_pictures <<'END'
levels = [cut([0], [19999], 5000), cut([30000], [31999], 2000)]
special = {(0, 2003): 9, (0, 6007): -9, (0, 10009): math.nan, (0, 15500): 1e9, (1, 31001): 9}
write("line", [20000], lambda level, v, cell: special.get((level, *cell), 0), levels)
assert "line has 1 NaN in u" in command("render-plotfile", "line", "-o", "a.png").stderr
pixels = numpy.array(Image.open("a.png").convert("RGB"))[100:500, 124:844]
assert where(pixels, NAN)[:2] == [357, 364]
for row, shares in (40, [2003 / 20000, 31001 / 40000]), (360, [6007 / 20000]):
    ink, = numpy.nonzero((pixels[row] == (0x1c, 0x21, 0x28)).all(axis=1))
    gaps = abs(ink[:, None] - 720 * numpy.array(shares))
    assert gaps.min(axis=0).max() < 2 and gaps.min(axis=1).max() < 3, (row, ink)
END
}

test_a_picture_tells_of_nan_and_inf_that_it_does_not_show() {
    with_pictures <<'END'
def notice():
    return numpy.array(Image.open("a.png").convert("L"))[-30:].min() < 99
def said(*words):
    return command("render-plotfile", *words, "-o", "a.png").stderr
levels = [cut((0, 0, 0), (7, 7, 7), 4), cut((4, 4, 4), (11, 11, 11), 4)]
for step, bad in enumerate([{}, {(0, 1, (3, 4, 2)): math.nan, (0, 0, (0, 0, 7)): math.inf}] * 2):
    write(f"plt{step}", [8, 8, 8], lambda *cell: bad.get(cell, 1), levels, names=["rho", "T"])
assert not said("plt0") and not notice()
assert "plt1 has 1 Inf in rho, 1 NaN in T (none in this picture)" in said("plt1") and notice()
assert "plt1 is the first plotfile with NaN or Inf" in said(".")
left, right, bottom, top = where(picture("plt1", "-v", "T", "--slice", "z=0.3"), NAN)
assert 3 * 90 <= left < right <= 4 * 90 and 4 * 90 <= bottom < top <= 5 * 90

with open("big.fab", "wb") as file:
    file.write(b"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))((0,0,0) (63,63,9999) (0,0,0)) 1\n")
    file.write(struct.pack("<d", math.nan))
    file.truncate(file.tell() + 8 * (64 * 64 * 10000 - 1))
assert "only what is drawn was searched" in said("big.fab") and not notice()
assert "1 NaN in comp0 in this picture alone" in said("big.fab", "--slice", "z=0") and notice()
END
}

test_an_end_beyond_the_data_makes_no_scale() {
    with_pictures <<'END'
write("p", [4, 4], lambda level, v, cell: cell[0])
command("render-plotfile", "p", "-o", "plain.png")
for option, value in ("--min", 50), ("--max", -50):
    assert "spans those values, 0 to 3" in command("render-plotfile", "p", option, value, "-o", "a.png").stderr
    assert Image.open("a.png").tobytes() == Image.open("plain.png").tobytes()
assert (picture("p", "--min", 50, "--max", 60) == LOW).all()
END
}

test_each_level_has_its_own_outline() {
    with_pictures <<'END'
write("p", [8, 8], lambda *_: 0, [cut((0, 0), (7, 7), 1), cut((4, 4), (11, 11), 8), cut((12, 12), (19, 19), 8)])
row = picture("p", "--boxes")[300]
assert len({tuple(row[x]) for x in (45, 90, 180, 270)}) == 4
END
}

test_a_page_is_sized_from_its_whole_series() {
    in_python <<'END'
def frames():
    return json.loads(open("a.html").read().split('id="about">')[1].split("</script>")[0])["frames"]
for name, cells in dict(a1=2, a2=64, a3=64).items():
    command("make_cube", name, cells, 32, 1)
for mebibytes in 0.5, 2:
    command("render-plotfile", "a1", "a2", "a3", "--page-size", mebibytes, "-o", "a.html")
    assert 0.6 < os.path.getsize("a.html") / 2**20 / mebibytes <= 1, os.path.getsize("a.html")
    assert frames()[0]["planes"] is None and frames()[1]["planes"]

# The first of these, times their number, would be more than a browser can show.
for number, side in enumerate([1000] + [2] * 45):
    with open(f"c{number}.fab", "wb") as file:
        file.write(b"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))((0,0) (%d,%d) (0,0)) 1\n" % (side - 1, side - 1))
        file.truncate(file.tell() + 8 * side * side)
said = command("render-plotfile", *glob.glob("c*.fab"), "--page-size", 5, "-o", "a.html").stderr
assert len(frames()) == 46 and "more than --page-size" in said
END
}

test_a_logarithmic_scale() {
    with_pictures <<'END'
write("log", [4, 4], lambda level, v, cell: [-1, 1e-6, 1e-2, 1e9][cell[0]])
write("even", [4, 4], lambda level, v, cell: [0, 0, 4, 15][cell[0]])
log, even = picture("log", "--log"), picture("even")
assert (log[:, 180:] == even[:, 180:]).all() and (log[0, 0] != even[0, 0]).any()
END
}

test_a_series_has_one_colour_scale() {
    with_pictures <<'END'
for step, value in (9, 1), (10, 2), (100, 3):
    write(f"plt{step}", [4, 4], lambda *_: value, step=step)
command("render-plotfile", *sorted(glob.glob("plt*")), "-o", "a.gif")
command("render-plotfile", ".", "-o", "a.png")
film = Image.open("a.gif")
assert film.n_frames == 3 and film.info["duration"] == 200 and film.info["loop"] == 0
for frame, colour in (0, LOW), (2, HIGH):
    film.seek(frame)
    assert (plot_of(film) == colour).all() and (plot_of(Image.open(f"a_000{frame}.png")) == colour).all()
END
}

test_every_sample_and_extreme_values_can_be_drawn() {
    with_pictures <<'END'
paths = [path for name, path, expected in samples()]
for number, pair in enumerate([(0, 0), (-1.7e308, 1.7e308), (5e-324, 1e-323), (1, 1 + 2e-16), (math.nan,) * 2]):
    for shape in [2], [2, 2]:
        paths.append(f"p{number}{len(shape)}")
        write(paths[-1], shape, lambda level, v, cell: pair[cell[0]])
for number, path in enumerate(paths):
    command("render-plotfile", path, "--boxes", "--size", 200, *["--log"] * (number % 3 == 0), "-o", "a.png")
    image = Image.open("a.png")
    assert max(image.size) < 600 and len(image.getcolors()) > 20, (path, image.size)
END
}

test_the_viewer_in_a_browser() {
    RUN_LIMIT=600 run "$PYTHON" -m with_chromium
    assert_status 0
}

test_a_viewer_follows_the_variables_of_its_first_frame() {
    in_python <<'END'
for path, names in dict(a1="uv", a2="wvu", b1="uu", b2="uu").items():
    write(path, [4], lambda level, v, cell: ord(names[v]), names=names)
for series, last in (["a1", "a2"], "uv"), (["b1", "b2"], "uu"):
    command("render-plotfile", *series, "-o", "a.html")
    about = json.loads(open("a.html").read().split('id="about">')[1].split("</script>")[0])
    assert [chr(int(span[0])) for span in about["frames"][1]["ranges"]] == list(last)
assert "no variable 'v'" in command("render-plotfile", "a1", "b1", "-o", "a.html", status=1).stderr
END
}

run_tests "$@"

"""No NaN or Inf is invisible in the viewer. Each is planted in a known cell of a plotfile."""
from plotfiles import *
from viewer_page import *


def planted(cells):
    return lambda level, v, cell: cells.get((level, v, cell), numbered(level, v, cell))


def is_nan_at(reading, level, index):
    return reading[:2] == (level, index) and math.isnan(reading[2])


def check_a_curve_shows_one_bad_cell_and_one_spike(viewer):
    values = numpy.zeros(100000)
    values[[12345, 34567, 56789, 78901]] = math.nan, 7, -math.inf, -3
    write_fab("line.fab", values)
    assert "has 1 NaN and 1 Inf in" in viewer.render("line.fab")
    assert "1 NaN and 1 Inf in" in viewer.seen_text("#bad")
    assert is_nan_at(viewer.hover_at(*viewer.places_of(NAN)[0]), 0, [12345])
    assert viewer.hover_at(*viewer.places_of(INF)[-1]) == (0, [56789], -math.inf)

    viewer.mouse("mouseMoved", 0, 0)
    pixels, (left, top) = viewer.plot_pixels()
    for cell, share in (34567, 0.1), (78901, 0.92):
        row = int(share * len(pixels))
        ink, = numpy.nonzero((pixels[row] == (0x1c, 0x21, 0x28)).all(axis=1))
        assert len(ink) and abs(ink / pixels.shape[1] - cell / 100000).max() < 0.005, (cell, ink)
        assert viewer.hover_at(left + int(ink[0]), top + row) == (0, [cell], values[cell])


def check_a_spot_reads_as_its_own_cell(viewer):
    values = numpy.ones((300, 2000))
    values[101, 1203], values[299, 0], values[7, 9] = math.nan, math.inf, 5
    write_fab("wide.fab", values)
    viewer.render("wide.fab")
    nans, infs = viewer.places_of(NAN), viewer.places_of(INF)
    assert len(nans) >= 25
    for place in nans[0], nans[len(nans) // 2], nans[-1]:
        assert is_nan_at(viewer.hover_at(*place), 0, [1203, 101])
    assert viewer.hover_at(*infs[-1]) == (0, [0, 299], math.inf)
    assert viewer.hover_at(nans[0][0] - 9, nans[0][1])[2] == 1
    viewer.click("#greatest")
    assert viewer.reading() == (0, [9, 7], 5)


def check_other_variables_slices_and_covered_cells(viewer):
    levels = [cut((0, 0, 0), (7, 7, 7), 4), cut((4, 4, 4), (11, 11, 11), 4)]
    bad = {(0, 1, (3, 4, 2)): math.nan, (0, 1, (0, 1, 7)): math.nan, (1, 1, (5, 6, 11)): math.nan,
           (1, 2, (4, 4, 4)): -math.inf}
    write("amr", [8, 8, 8], planted(bad), levels, names=["rho", "T", "p"])
    assert "amr has 3 NaN in T, 1 Inf in p\n" in viewer.render("amr")
    assert re.search(r"3 NaN in T\s+1 Inf in p", viewer.seen_text("#bad"))
    viewer.click("#bad-variables button")
    assert viewer.text("title") == "T" and is_nan_at(viewer.reading(), 0, [3, 4, 2])
    assert "hidden under level 1" in viewer.seen_text("#tip")
    viewer.press("Escape")
    assert "NaN under a finer level" in viewer.text("legend")
    assert is_nan_at(viewer.hover_at(*viewer.places_of(NAN)[0]), 0, [3, 4, 2])
    viewer.click("#marks")
    assert not viewer.places_of(NAN)
    for level, _, cell in [*bad, (0, 1, (3, 4, 2))]:
        viewer.press("n")
        assert viewer.reading()[:2] == (level, list(cell)) and not math.isfinite(viewer.reading()[2])

    said = viewer.render("amr", "--max-level", 0, "--variables", "rho,T", "--region", "0.25:")
    assert "1 NaN in T, and 2 NaN in T, 1 Inf in p that the page leaves out" in said, said
    for sentence in ("--max-level 0 left out level 1.", "--region left out all but x from 0.25 to 1 (of 0 to 1).",
                     "2 of the 3 variables", "What this page leaves out has 2 NaN in T, 1 Inf in p."):
        assert sentence in viewer.seen_text("header"), viewer.seen_text("header")
    viewer.click("#bad-variables button")
    assert is_nan_at(viewer.reading(), 0, [3, 4, 2])


def check_slices_that_do_not_fit(viewer):
    bad = {(0, v, (5, 6, 2 + v)): math.nan for v in range(5)}
    write("block", [16] * 3, planted(bad), names="abcde")
    assert "1 evenly spaced slice" in viewer.render("block", "--page-size", 0.01)
    viewer.click("#bad-variables button:nth-child(2)")
    assert viewer.text("title") == "b" and is_nan_at(viewer.reading(), 0, [5, 6, 3]) and viewer.places_of(NAN)
    viewer.click("#bad-variables button:nth-child(5)")
    assert "cell (5, 6, 6)" in viewer.text("bad-note") and "--slice z=0.40625 " in viewer.text("bad-note")


def check_the_first_bad_frame(viewer):
    for step in range(5):
        write(f"run/plt{step}", [8, 8], planted({(0, 1, (6, step)): math.inf} if step > 2 else {}),
              names="uv", step=step)
    assert "plt3 is the first plotfile with NaN or Inf: it has 1 Inf in v" in viewer.render("run")
    assert "frame 4, plt3" in viewer.seen_text("#bad") and "This frame has none" in viewer.seen_text("#bad")
    slider = viewer.box("#frame")
    assert abs((viewer.middle("#bad-mark")[0] - slider["x"]) / slider["width"] - 3 / 4) < 0.02
    viewer.click("#bad-mark")
    assert "plt3" in viewer.text("subtitle") and viewer.reading() == (0, [6, 3], math.inf)
    viewer.render("run/plt0")
    assert "NaN" not in viewer.seen_text()


def check_the_counts_of_files_that_amrex_wrote(viewer):
    import yt
    yt.set_log_level(50)
    for sample in "2d_nan", "2d_nan_inf":
        data = yt.load(f"{SAMPLES}/{sample}")
        viewer.render(f"{SAMPLES}/{sample}")
        due = []
        for field in data.field_list:
            values = numpy.concatenate([grid[field].d.ravel() for grid in data.index.grids])
            counts = (numpy.isnan(values).sum(), "NaN"), (numpy.isinf(values).sum(), "Inf")
            if phrase := " and ".join(f"{count} {name}" for count, name in counts if count):
                due.append(f"{phrase} in {field[1]}")
        found = viewer.evaluate("[...document.querySelectorAll('#bad-variables button')].map(b => b.innerText)")
        assert due and sorted(found) == sorted(due), (found, due)

"""The viewer on a phone, by keyboard, after Back and on paper. Each value says where it was written."""
from plotfiles import *
from viewer_page import *


def assert_reads(viewer, index, level=0, variable=0):
    assert viewer.reading() == (level, index, numbered(level, variable, index)), (viewer.reading(), index)


def assert_on_screen(viewer, width, height):
    """Each piece of the readout lies whole within a screen that does not scroll sideways."""
    assert viewer.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [width, width]
    for box in viewer.evaluate("[...document.querySelectorAll('#tip :not(:empty)')]"
                               ".map(part => part.getBoundingClientRect().toJSON())"):
        assert 0 <= box["left"] and box["right"] <= width and 0 <= box["top"] and box["bottom"] <= height, box


def check_tap_pinch_and_drag_on_a_phone(viewer):
    write("square", [40, 40], numbered, size=[1e-5 / 3] * 2, names=["a_long_name_" * 5])
    viewer.phone()
    viewer.render("square")
    assert viewer.spot(1, 0)[0] - viewer.spot(0, 0)[0] >= 300
    for i, j in (0, 39), (20, 20), (39, 0):
        viewer.tap(*viewer.spot((i + 0.5) / 40, (j + 0.5) / 40))
        assert_reads(viewer, [i, j])
        assert_on_screen(viewer, 390, 844)

    x, y = viewer.spot(10.5 / 40, 25.5 / 40)
    viewer.swipe(((x - 15, y), (x - 60, y)), ((x + 15, y), (x + 60, y)))
    assert viewer.text("zoom-label") == "4×" and viewer.evaluate("visualViewport.scale") == 1
    viewer.tap(x, y)
    assert_reads(viewer, [10, 25])
    viewer.swipe(((x, y), (x + 90, y + 70)))
    viewer.tap(x + 90, y + 70)
    assert_reads(viewer, [10, 25])
    viewer.swipe(((x - 60, y), (x - 10, y)), ((x + 60, y), (x + 10, y)))
    assert viewer.text("zoom-label") == "1×"

    values = numpy.ones((300, 2000))
    values[101, 1203] = math.nan
    write_fab("speck.fab", values)
    viewer.render("speck.fab")
    x, y = viewer.places_of(NAN)[0]
    viewer.tap(x - 6, y - 6)
    assert viewer.reading()[1] == [1203, 101]

    viewer.device(844, 390, touch=True)
    viewer.render("square")
    viewer.evaluate("document.getElementById('figure').scrollIntoView()")
    assert viewer.spot(0, 0)[1] - viewer.spot(0, 1)[1] >= 220
    viewer.tap(*viewer.spot(0.99, 0.99))
    assert_reads(viewer, [39, 39])
    assert_on_screen(viewer, 844, 390)
    viewer.desktop()


def write_series(folder):
    levels = [cut((0, 0, 0), (7, 7, 7), 8), cut((10, 8, 0), (13, 11, 15), 16)]
    for step in range(3):
        write(f"{folder}/plt{step}", [8, 8, 8], numbered, levels, names="uv", step=step)


def check_the_keyboard_alone(viewer):
    write_series("keys")
    viewer.render("keys", "--slice", "z=0.3")
    viewer.press("Enter")
    assert_reads(viewer, [4, 4, 2])
    viewer.press("Shift+ArrowRight")
    assert_reads(viewer, [10, 8, 4], level=1)
    viewer.press("Shift+ArrowUp", "ArrowUp")
    assert_reads(viewer, [10, 9, 5], level=1)
    viewer.press(*["Shift+ArrowLeft"] * 7)
    assert_reads(viewer, [0, 4, 2])
    viewer.press("Escape", "+", "+", "a", "a", "a", "s", "s", "s", "s", "s", "Enter")
    assert viewer.text("zoom-label") == "4×"
    assert_reads(viewer, [2, 1, 2])
    viewer.press(*["Shift+ArrowRight"] * 5)
    assert_reads(viewer, [7, 1, 2])
    assert viewer.hover(0.99, 0.5)[1][0] == 7
    viewer.press("0")
    assert viewer.text("zoom-label") == "1×"

    for _ in range(9):
        if viewer.evaluate("document.activeElement.id") != "variable":
            viewer.press("Tab")
    viewer.press("ArrowDown")
    assert_reads(viewer, [7, 1, 2], variable=1)


def check_a_click_does_not_change_the_keys(viewer):
    write_series("clicks")
    viewer.render("clicks")
    for control in "#plot", "#frame", "#plane", "#boxes", "#zoom-in", "label[for=variable]":
        viewer.click(control)
        before = viewer.evaluate("[state.frame, shown.slice.plane, state.variable, state.boxes, state.zoom]")
        viewer.press("ArrowDown", "ArrowRight")
        after = viewer.evaluate("[state.frame, shown.slice.plane, state.variable, state.boxes, state.zoom]")
        assert after == [(before[0] + 1) % 3, before[1] - 1, *before[2:]], (control, before, after)
    viewer.click("#boxes")
    viewer.press(" ")
    assert viewer.text("play") == "Pause" and not viewer.evaluate("state.boxes")


def check_back(viewer):
    write_series("back")
    # A browser either keeps the page alive, or loads it again and refills its controls by itself.
    for loaded_again in False, True:
        viewer.render("back")
        viewer.choose("variable", "v")
        viewer.choose("frame", 2)
        viewer.evaluate("window.kept = true")
        if loaded_again:
            # It never keeps a page that holds a lock.
            viewer.evaluate("new Promise(held => navigator.locks.request('a', () => new Promise(held)))")
        viewer.open("empty.html")
        viewer.back()
        assert not (loaded_again and viewer.evaluate("window.kept"))
        assert viewer.evaluate("['variable', 'frame'].map(id => document.getElementById(id).value)") == ["v", "2"]
        assert viewer.text("title") == "v" and "plt2" in viewer.text("subtitle")
        viewer.hover(0.01, 0.01)
        assert_reads(viewer, [0, 0, 4], variable=1)


def check_paper(viewer):
    levels = [cut((0, 0), (7, 7), 8), cut((0, 0), (3, 3), 4)]
    write("printed", [8, 8], lambda level, v, cell: math.nan if cell == (7, 7) else cell[0], levels)
    viewer.colour_scheme("dark")
    viewer.render("printed", "--max-level", 0)
    viewer.click("#bad-variables button")
    text = viewer.print("paper.pdf")
    viewer.colour_scheme("light")
    for part in "1 NaN in u", "left out level 1", "level 0, cell (7, 7)":
        assert part in text, text
    assert text.count("\f") == 1 and "Reset" not in text, text
    command("pdftoppm", "-r", 96, "-singlefile", "paper.pdf", "paper")
    pixels = numpy.array(Image.open("paper.ppm")).astype(int)
    rows, columns = numpy.nonzero((abs(pixels - (0x44, 0x01, 0x54)) < 4).all(axis=2))
    side = rows.max() - rows.min()
    assert side > 450 and (pixels[0] == 255).all()
    labels = pixels[rows.min():rows.max(), :columns.min() - 8]
    assert (labels.max(axis=2) < 100).sum() > 50, "the axis's labels are too pale for paper"
    corner = pixels[rows.min() + side // 16, columns.min() + side * 15 // 16]
    assert tuple(corner) == NAN, corner

"""The viewer, worked with a real pointer. What it shows is checked against inspect-plotfile."""
import re

from browser import Browser
from plotfiles import *


def on_screen(browser, across, up):
    """The point that is these shares of the way across and up the plot."""
    return browser.evaluate(f"""{{ const box = canvas.getBoundingClientRect(), view = shown.view;
        [box.x + view.left + {across} * view.size[0], box.y + view.top + {1 - up} * view.size[1]] }}""")


def hover(browser, across, up):
    browser.mouse("mouseMoved", *on_screen(browser, across, up))
    return reading(browser)


def reading(browser):
    assert not browser.evaluate("document.getElementById('tip').hidden")
    level, *index = map(int, re.findall(r"-?\d+", browser.text("tip-cell")))
    return level, index, float(browser.text("tip-value"))


def assert_true(shown, path, variable):
    level, index, value = shown
    stored = inspect("--cell", f"{level}:{','.join(map(str, index))}", path)["values"][variable]
    assert repr(value) == repr(float(stored)), (shown, stored)


def colour_at(browser, across, up):
    return browser.evaluate(f"""[...canvas.getContext('2d').getImageData(
        shown.view.left + {across} * shown.view.size[0], shown.view.top + {1 - up} * shown.view.size[1], 1, 1).data]""")[:3]


def check_series(browser):
    paths = sorted(glob.glob(f"{SAMPLES}/series_plt?????"))
    command("render-plotfile", *paths, "-o", "series.html")
    browser.open("series.html")
    browser.choose("variable", "temp")
    for frame, path in enumerate(paths):
        browser.choose("frame", frame)
        levels = set()
        for share in 0.03, 0.27, 0.43, 0.56, 0.72:
            shown = hover(browser, share, 0.52)
            assert_true(shown, path, "temp")
            levels.add(shown[0])
        assert len(levels) > 1, path
    browser.click("#play")
    browser.wait_for("document.getElementById('frame').value == 1")
    browser.click("#play")
    assert browser.text("play") == "Play"


def check_slices_and_zoom(browser):
    command("make_cube", "cube", 24, 7, 2)
    command("render-plotfile", "cube", "--slice", "y=0.3", "-o", "cube.html")
    browser.open("cube.html")
    assert hover(browser, 0.1, 0.9) == (0, [2, 7, 21], 21007002)
    browser.click("#normals button")
    browser.choose("plane", 23)
    assert hover(browser, 0.1, 0.9) == (0, [23, 2, 21], 21002023)
    browser.mouse("mouseWheel", *on_screen(browser, 0.1, 0.9), deltaX=0, deltaY=-900)
    browser.wait_for("state.zoom > 7")
    assert hover(browser, 0.99, 0.01)[1][1] < 7
    before = hover(browser, 0.9, 0.5)
    browser.mouse("mousePressed", *on_screen(browser, 0.9, 0.5), button="left", buttons=1)
    browser.mouse("mouseMoved", *on_screen(browser, 0.2, 0.5), button="left", buttons=1)
    browser.mouse("mouseReleased", *on_screen(browser, 0.2, 0.5), button="left")
    assert reading(browser) == before
    browser.click("#reset")
    assert hover(browser, 0.99, 0.01)[1] == [23, 23, 0]

    said = command("render-plotfile", "cube", "--page-size", 0.1, "--region", "0.5:", "-o", "thin.html").stderr
    assert "slices along each axis" in said
    browser.open("thin.html")
    assert "of the 24 slices" in browser.text("thinned")
    assert hover(browser, 0.01, 0.01) == (0, [12, 0, 12], 12000012)


def check_special_values_and_names(browser):
    name = "</script><img src=x onerror=alert(1)>"
    values = [math.nan, -0.0, 5e-324, 0.1 + 0.2]
    write("odd", [4, 4], lambda level, v, cell: values[cell[0]], names=[name])
    command("render-plotfile", "odd", "-o", "odd.html")
    browser.open("odd.html")
    assert browser.text("title") == name and browser.text("legend") == "NaN"
    assert [repr(hover(browser, (i + 0.5) / 4, 0.5)[2]) for i in range(4)] == list(map(repr, values))
    assert colour_at(browser, 0.1, 0.5) == [255, 0, 255] and colour_at(browser, 0.9, 0.5) == [0xfd, 0xe7, 0x25]
    browser.click("#log")
    assert "not positive" in browser.text("legend")

    for sample, variable in ("1d_3lev_spherical", "density"), ("mf_nodal_3d/state", "comp0"), ("2d_aniso", "a"):
        command("render-plotfile", f"{SAMPLES}/{sample}", "--boxes", "-o", f"{variable}.html")
        browser.open(f"{variable}.html")
        assert_true(hover(browser, 0.2, 0.4), f"{SAMPLES}/{sample}", variable)


with open("empty.html", "w"):
    pass
with Browser("empty.html") as chromium:
    check_series(chromium)
    check_slices_and_zoom(chromium)
    check_special_values_and_names(chromium)
    assert not chromium.seen("Runtime.exceptionThrown"), chromium.seen("Runtime.exceptionThrown")
    for request in chromium.seen("Network.requestWillBeSent"):
        assert re.fullmatch(r"file://.*\.html", request["request"]["url"]), request

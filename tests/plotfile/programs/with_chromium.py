"""The viewer in one browser: the checks below, and those of the modules beside this one.
Arguments name the checks to run; none means all."""
import sys

from plotfiles import *
from viewer_input import *
from viewer_nonfinite import *
from viewer_page import *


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
            shown = browser.hover(share, 0.52)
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
    assert browser.hover(0.1, 0.9) == (0, [2, 7, 21], 21007002)
    browser.click("#normals button")
    browser.choose("plane", 23)
    assert browser.hover(0.1, 0.9) == (0, [23, 2, 21], 21002023)
    browser.mouse("mouseWheel", *browser.spot(0.1, 0.9), deltaX=0, deltaY=-900)
    browser.wait_for("state.zoom > 7")
    assert browser.hover(0.99, 0.01)[1][1] < 7
    before = browser.hover(0.9, 0.5)
    browser.mouse("mousePressed", *browser.spot(0.9, 0.5), button="left", buttons=1)
    browser.mouse("mouseMoved", *browser.spot(0.2, 0.5), button="left", buttons=1)
    browser.mouse("mouseReleased", *browser.spot(0.2, 0.5), button="left")
    assert browser.reading() == before
    browser.click("#reset")
    assert browser.hover(0.99, 0.01)[1] == [23, 23, 0]

    said = command("render-plotfile", "cube", "--page-size", 0.1, "--region", "0.5:", "-o", "thin.html").stderr
    assert "along each axis" in said
    browser.open("thin.html")
    assert "of the 24 slices" in browser.text("thinned")
    assert browser.hover(0.01, 0.01) == (0, [12, 0, 12], 12000012)


def check_special_values_and_names(browser):
    name = "</script><img src=x onerror=alert(1)>"
    values = [math.nan, -0.0, 5e-324, 0.1 + 0.2]
    write("odd", [4, 4], lambda level, v, cell: values[cell[0]], names=[name])
    command("render-plotfile", "odd", "-o", "odd.html")
    browser.open("odd.html")
    assert browser.text("title") == name and browser.text("legend") == "NaN"
    assert [repr(browser.hover((i + 0.5) / 4, 0.5)[2]) for i in range(4)] == list(map(repr, values))
    assert colour_at(browser, 0.1, 0.5) == [255, 0, 255] and colour_at(browser, 0.9, 0.5) == [0xfd, 0xe7, 0x25]
    browser.click("#log")
    assert "not positive" in browser.text("legend")

    for sample, variable in ("1d_3lev_spherical", "density"), ("mf_nodal_3d/state", "comp0"), ("2d_aniso", "a"):
        command("render-plotfile", f"{SAMPLES}/{sample}", "--boxes", "-o", f"{variable}.html")
        browser.open(f"{variable}.html")
        assert_true(browser.hover(0.2, 0.4), f"{SAMPLES}/{sample}", variable)


def check_positions_and_times_keep_their_digits(browser):
    write("far", [3, 3], numbered, step=123456789012, size=[3e-7, 3000000.75])
    browser.render("far")
    assert browser.text("time") == "t = 1234567890.12"
    browser.hover(0.5, 0.9)
    assert browser.text("tip-position") == "x = 1.5e-7, y = 2500000.625"


def check_no_scale_is_made_up(browser):
    def labels():
        return browser.evaluate("shown.scale.ticks(3).map(tick => tick.label)")

    write("ramp", [4, 4], lambda level, v, cell: [cell[0], 7, math.nan][v], names=["ramp", "seven", "none"])
    for option, value in ("--min", 50), ("--max", -50):
        assert f"{option} {value} is" in browser.render("ramp", option, value)
        assert labels() == ["0", "1", "2", "3"] and "from 0 to 3, so it is not used" in browser.text("scale-note")
    browser.render("ramp", "--min", 0, "--max", 2)
    assert labels()[-1] == "2.0" and "from 0 to 3" in browser.text("scale-note")
    for variable, due in ("seven", ["7"]), ("none", []):
        browser.choose("variable", variable)
        assert labels() == due


def check_each_level_has_its_own_outline(browser):
    write("nest", [8, 8], lambda *_: 0, [cut((0, 0), (7, 7), 2), cut((4, 4), (11, 11), 8), cut((12, 12), (19, 19), 8)])
    browser.render("nest", "--boxes")
    assert browser.seen_text("#legend").split("\n") == ["level 0", "level 1", "level 2"]
    swatches = browser.evaluate("""[...document.querySelectorAll('#legend li')].map(item =>
        getComputedStyle(item, '::before').backgroundColor.match(/\\d+/g).map(Number))""")
    pixels, _ = browser.plot_pixels()
    assert len(set(map(tuple, swatches))) == 3
    for swatch, up, across in zip(swatches, (0.1, 0.3, 0.45), (0.25, 0.75, 0.625)):
        x = round(across * pixels.shape[1])
        assert swatch in pixels[round((1 - up) * len(pixels)), x - 2:x + 3].tolist(), swatch


with open("empty.html", "w"):
    pass
with Viewer("empty.html") as chromium:
    chromium.desktop()
    for check in sys.argv[1:] or [name for name in dir() if name.startswith("check_")]:
        globals()[check](chromium)
    assert not chromium.seen("Runtime.exceptionThrown"), chromium.seen("Runtime.exceptionThrown")
    for request in chromium.seen("Network.requestWillBeSent"):
        assert re.fullmatch(r"file://.*\.html", request["request"]["url"]), request

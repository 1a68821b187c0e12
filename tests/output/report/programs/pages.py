"""What a reader sees in each report under out/, and what a mouse, a finger and the keys do there."""
import base64
from collections import Counter

import legible
from browser import Browser

MARKUP = "<img src=x onerror='window.pwned=1'>"


def texts(page, selector):
    return page.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent.trim())")


def sections(page):
    return page.evaluate("[...document.querySelectorAll('section')].map(s => s.id)")


def stands_alone(page):
    assert page.evaluate("window.pwned") is None
    assert not page.seen("Runtime.exceptionThrown")
    loaded = [event["request"]["url"] for event in page.seen("Network.requestWillBeSent")]
    assert all(url.startswith("data:") or url.endswith("/report.html") for url in loaded), loaded


def healthy(page):
    assert "finished normally" in texts(page, "h1")[0]
    assert sections(page)[0] == "findings"
    assert {"ranks", "zones", "lines", "flame", "mpi", "traffic", "log"} <= set(sections(page))
    assert texts(page, "#zones td:first-child") == [MARKUP, "</script>&amp;\ufffd"]
    assert "-1" not in texts(page, "td")
    assert "0 to 1: 3.0 KiB" in texts(page, ".matrix title")
    assert "1 to 0: 0 B" in texts(page, ".matrix title")

    for order in ["1,000", "9"], ["9", "1,000"]:
        page.click("#zones th:last-child")
        calls = [f"{int(text.replace(',', '')) // 2:,}" for text in texts(page, "#zones td:last-child")]
        assert calls == order, calls

    assert texts(page, "#efficiency .depth0") == ["efficiency"]
    assert any(name.startswith("échange_des_cellules_fantômes") for name in texts(page, "#flame text"))


def focus(page, selector):
    page.evaluate(f"document.querySelector({selector!r}).focus()")


def keys_work_after_a_click_on_a_heading(page):
    page.click("#zones th:first-child button")
    page.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Share"
    for key, order in ("Enter", "descending"), (" ", "ascending"):
        page.press(key)
        assert texts(page, f"#zones [aria-sort={order}]") == ["Share"]
    page.press("Home")
    page.wait_for("scrollY == 0")


def flame_graph_zooms(page, zoom):
    page.evaluate("[...document.querySelectorAll('#flame svg svg')]"
                  ".find(box => box.textContent.startsWith('MPI_Barrier')).id = 'barrier'")
    width = "parseFloat(document.getElementById('barrier').getAttribute('width'))"
    at_first = page.evaluate(width)
    assert 20 < at_first < 30
    zoom("#barrier rect")
    assert abs(page.evaluate(width) - 100) < 0.01
    assert texts(page, "#flame .readout") == texts(page, "#barrier title")
    focus(page, "#flame .flame")
    page.press("ArrowUp")
    assert texts(page, "#flame .readout")[0].startswith("main\n")
    page.press("Enter", "ArrowDown", "ArrowRight", "ArrowRight")
    assert texts(page, "#flame .readout")[0].startswith("MPI_Finalize\n")
    page.press("Enter")
    assert page.evaluate(width) < 0.01
    page.press("Escape")
    assert abs(page.evaluate(width) - at_first) < 0.01


def stretch_is_chosen(page, drag):
    page.evaluate("document.querySelector('#time .chart').scrollIntoView({block: 'center'})")
    boxes = page.evaluate("[...document.querySelectorAll('.period')].map(p => p.getBoundingClientRect().toJSON())")
    _, y = page.middle("#time .chart")
    drag(*((box["x"] + box["width"] / 2, y) for box in (boxes[-1], boxes[1])))
    chosen = "[...document.querySelectorAll('.period')].flatMap((p, i) => p.matches('.unchosen') ? [] : i)"
    assert page.evaluate(chosen) == list(range(1, len(boxes))), page.evaluate(chosen)
    focus(page, "#time .chart")
    page.press("Home", "ArrowRight", "Shift+ArrowLeft")
    assert page.evaluate(chosen) == [0, 1]
    page.press("Escape")
    assert len(page.evaluate(chosen)) == len(boxes)
    shares = Counter()
    for line in "\n".join(texts(page, ".period title")).splitlines():
        percent, _, name = line.partition("% ")
        shares[name] += float(percent or 0) / len(boxes)
    name, share = texts(page, "#stretch td")[:2]
    assert abs(shares[name] - max(shares.values())) < 1e-6 and abs(shares[name] - float(share[:-1])) < 0.06


def matrix_is_read(page, point):
    point(".matrix .cell[x='1'][y='0']")
    assert texts(page, "#traffic .readout") == ["0 to 1: 5.3 KiB"]
    focus(page, ".matrix")
    page.press("ArrowDown", "ArrowLeft")
    assert texts(page, "#traffic .readout")[0].startswith("1 to 0: ")


def with_mouse_and_keys(page):
    def drag(start, end):
        page.mouse("mousePressed", *start, button="left", buttons=1, clickCount=1)
        page.mouse("mouseMoved", *end, button="left", buttons=1)
        page.mouse("mouseReleased", *end, button="left", clickCount=1)
        page.settle()

    stretch_is_chosen(page, drag)
    page.open("out/varied/report.html")
    flame_graph_zooms(page, page.click)
    matrix_is_read(page, page.click)
    keys_work_after_a_click_on_a_heading(page)


def with_a_finger(page):
    def tap(selector):
        page.tap(*page.middle(selector))

    page.open("out/varied/report.html")
    legible.fits(page, "nav")
    flame_graph_zooms(page, tap)
    matrix_is_read(page, tap)
    tap("#zones th:first-child button")
    assert texts(page, "#zones td:first-child") == [f"phase {number}" for number in range(12)]
    page.open("out/healthy/report.html")
    stretch_is_chosen(page, lambda start, end: page.swipe((start, end)))


def varied(page):
    assert {"zones", "flame", "traffic", "files", "memory"} <= set(sections(page))


def crashed(page):
    assert "SIGSEGV writing address 0x0 (rank 1, " in texts(page, "h1")[0]
    assert "<b>the fault</b>" in texts(page, "#source .here")[0]
    assert "answerlocal42" in texts(page, "#source tr")
    assert "SIGSEGV" in texts(page, ".stack.fault summary")[0]
    assert "</pre><script>window.pwned=1</script>" in texts(page, ".log")[0]
    assert "step 29 took 5 µs \ufffd at 20 °C" in texts(page, ".log")[0]
    assert sections(page).index("stacks") < sections(page).index("ranks")


def hung(page):
    assert "deadlock" in texts(page, "h1")[0]
    assert sorted(texts(page, ".waits .fault .who")) == ["rank 0", "rank 1"]
    assert len(texts(page, ".waits .arrow.fault")) == 2
    places = texts(page, ".waits code b")
    assert len(set(places)) == 2 and all(place.startswith("awkward.c:") for place in places), places
    assert sorted(texts(page, "#source p b")) == sorted(places)
    assert ["MPI_Recv" in line for line in texts(page, "#source .here")] == [True, True]


def different(page):
    assert texts(page, "#source p b") == ["hangs.c:127", "hangs.c:34"]
    upper, lower = page.box(".box.fault"), page.box(".box:not(.fault)")
    for arrow, side in (page.box(".arrow.down"), "right"), (page.box(".arrow.up"), "left"):
        assert upper["top"] < arrow["top"] < upper["bottom"] and lower["top"] < arrow["bottom"] < lower["bottom"]
        assert abs(arrow["left" if side == "right" else "right"] - upper[side]) < 1


def heat(page):
    assert page.evaluate("document.querySelector('#picture img').naturalWidth") > 500
    assert page.evaluate("document.querySelector('#picture img').alt") == "plt00004"


def replica(page):
    assert 200 < len(texts(page, "#ranks svg g")) <= 256
    shown = "[...document.querySelectorAll('#ranks tbody tr')].filter(row => row.offsetHeight).length"
    assert page.evaluate(shown) == 10
    page.click("#ranks .table + button")
    assert page.evaluate(shown) == 200


def stored(page):
    assert texts(page, "h1") == ["5 cases: 1 failed, 1 pending, 3 ok"]
    assert texts(page, "circle title") == ["1: 1", "2: 1.6", "4: 2", "1: 100%", "2: 80%", "4: 50%"]
    assert MARKUP in texts(page, "#cases td")
    link = page.evaluate("document.querySelector('a[download]').href")
    with open("out/stored/cases.csv", "rb") as file:
        assert base64.b64decode(link.split(",")[1]) == file.read()


def wide(page):
    assert len(texts(page, "#findings .finding")) == 12
    assert "exited with status 3" in texts(page, "#findings .finding")[-1]
    key = texts(page, "#results figure:first-child .legend span")
    assert any("coarse" in name for name in key) and any("fine" in name for name in key), key
    focus(page, "#results .chart")
    page.press("ArrowRight", "End")
    assert texts(page, "#results .readout")[0] == texts(page, "#results .chart:focus title")[-1]


def steps(page):
    assert texts(page, "#steps td:first-child") == ["mesh", "solve"]
    assert "no mesh" in texts(page, ".log")[0]
    assert "exit 3" in texts(page, ".origin code")[0] and "started 2" in texts(page, ".origin")[0]


def jobs(page):
    assert "deadlock" in " ".join(texts(page, "#jobs td"))


# Between them, these have every kind of part.
IN_EVERY_MEDIUM = healthy, varied, crashed, hung, wide, jobs

with Browser("out/healthy/report.html") as browser:
    browser.desktop()
    with_mouse_and_keys(browser)
    for check in *IN_EVERY_MEDIUM, different, heat, replica, stored, steps:
        print(check.__name__, flush=True)
        browser.open(f"out/{check.__name__}/report.html")
        legible.on_screen(browser)
        if check in IN_EVERY_MEDIUM:
            legible.in_both_themes(browser)
            legible.on_paper(browser)
        check(browser)
        legible.on_phone(browser)
        stands_alone(browser)
    legible.on_paper_without_scripts(browser, "out/wide/report.html")
    browser.phone()
    with_a_finger(browser)
    stands_alone(browser)

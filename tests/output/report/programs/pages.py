"""What a reader sees in each report under out/, and what their clicks do."""
import base64

from browser import Browser

MARKUP = "<img src=x onerror='window.pwned=1'>"


def texts(page, selector):
    return page.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent.trim())")


def sections(page):
    return page.evaluate("[...document.querySelectorAll('section')].map(s => s.id)")


def click(page, selector):
    page.evaluate(f"document.querySelector({selector!r}).scrollIntoView({{block: 'center'}})")
    page.click(selector)


def stands_alone(page):
    assert page.evaluate("window.pwned") is None
    assert not page.seen("Runtime.exceptionThrown")
    loaded = [event["request"]["url"] for event in page.seen("Network.requestWillBeSent")]
    assert all(url.startswith("data:") or url.endswith("/report.html") for url in loaded), loaded
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def healthy(page):
    assert "finished normally" in texts(page, "h1")[0]
    assert sections(page)[0] == "findings"
    assert {"ranks", "zones", "lines", "flame", "mpi", "traffic", "log"} <= set(sections(page))
    assert texts(page, "#zones td:first-child") == [MARKUP, "</script>&amp;?"]
    assert "-1" not in texts(page, "td")
    assert "0 to 1: 3.0 KiB" in texts(page, ".matrix title")
    assert "1 to 0: 0 B" in texts(page, ".matrix title")

    for order in ["1,000", "9"], ["9", "1,000"]:
        click(page, "#zones th:last-child")
        calls = [f"{int(text.replace(',', '')) // 2:,}" for text in texts(page, "#zones td:last-child")]
        assert calls == order, calls

    page.evaluate("[...document.querySelectorAll('.flame svg')]"
                  ".find(box => box.textContent.startsWith('work')).id = 'work'")
    width = "parseFloat(document.getElementById('work').getAttribute('width'))"
    assert page.evaluate(width) < 100
    click(page, "#work rect")
    assert abs(page.evaluate(width) - 100) < 0.01

    assert texts(page, "#efficiency .depth0") == ["efficiency"]
    page.evaluate("document.querySelector('#time').scrollIntoView({block: 'center'})")
    boxes = page.evaluate("[...document.querySelectorAll('.period')].map(p => p.getBoundingClientRect().toJSON())")
    middles = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    page.mouse("mousePressed", *middles[-1], button="left", buttons=1, clickCount=1)
    page.mouse("mouseMoved", *middles[1], button="left", buttons=1)
    page.mouse("mouseReleased", *middles[1], button="left", clickCount=1)
    page.wait_for("document.querySelectorAll('.unchosen').length == 1")
    assert "spin" in texts(page, "#stretch td:first-child")


def crashed(page):
    assert "SIGSEGV writing address 0x0 (rank 1, " in texts(page, "h1")[0]
    assert "<b>the fault</b>" in texts(page, "#source .here")[0]
    assert "answerlocal42" in texts(page, "#source tr")
    assert "SIGSEGV" in texts(page, ".stack.fault summary")[0]
    assert "</pre><script>window.pwned=1</script>" in texts(page, ".log")[0]
    assert sections(page).index("stacks") < sections(page).index("ranks")


def hung(page):
    assert "deadlock" in texts(page, "h1")[0]
    assert sorted(texts(page, ".waits .fault .who")) == ["rank 0", "rank 1"]
    assert len(texts(page, ".waits .arrow.fault")) == 2


def heat(page):
    assert page.evaluate("document.querySelector('#picture img').naturalWidth") > 500
    assert page.evaluate("document.querySelector('#picture img').alt") == "plt00004"


def replica(page):
    assert 200 < len(texts(page, "#ranks svg g")) <= 256
    shown = "[...document.querySelectorAll('#ranks tbody tr')].filter(row => row.offsetHeight).length"
    assert page.evaluate(shown) == 10
    click(page, "#ranks button")
    assert page.evaluate(shown) == 200


def stored(page):
    assert texts(page, "h1") == ["5 cases: 1 failed, 1 pending, 3 ok"]
    assert texts(page, "circle title") == ["1: 1", "2: 1.6", "4: 2", "1: 100%", "2: 80%", "4: 50%"]
    assert MARKUP in texts(page, "#cases td")
    link = page.evaluate("document.querySelector('a[download]').href")
    with open("out/stored/cases.csv", "rb") as file:
        assert base64.b64decode(link.split(",")[1]) == file.read()


with Browser("out/healthy/report.html") as browser:
    for check in healthy, crashed, hung, heat, replica, stored:
        browser.open(f"out/{check.__name__}/report.html")
        browser.wait_for(f"location.href.includes('/{check.__name__}/') && document.readyState == 'complete'")
        check(browser)
        stands_alone(browser)

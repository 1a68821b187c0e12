"""Whether all the text of the open page can be read: on a screen, on a phone, in each theme and on paper."""
import unicodedata
from collections import Counter

A4_INSIDE_MARGINS = 703

# Each piece of text, with its element. A flame graph cuts its labels to fit, and has them whole on a tap.
PIECES = """(skipped => { const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) {
        const node = walker.currentNode, range = new Range();
        range.selectNode(node);
        if (node.data.trim() && !node.parentNode.closest('script, style, title, .flame, ' + skipped))
            found.push({text: node.data, element: node.parentNode, boxes: [...range.getClientRects()]});
    }
    return found; })"""


def misplaced(page, skipped):
    """The texts that are tiny, off the page, or outside an element that frames or clips them."""
    return page.evaluate(f"""{PIECES}({skipped!r}).filter(({{element, boxes}}) => {{
        const frames = [document.documentElement];
        for (let frame = element; frame; frame = frame.parentElement)
            if (frame.matches('.box, section, td') || getComputedStyle(frame).overflowX != 'visible')
                frames.push(frame);
        return boxes.some(box => box.width > 9 && (box.height < 11 || frames.some(frame => {{
            const edges = frame.getBoundingClientRect();
            return box.left < edges.left - 1 || box.right > edges.right + 8;
        }})));
    }}).map(piece => piece.text)""")


def colliding_labels(page):
    return page.evaluate("""[...document.querySelectorAll('.chart')].flatMap(chart => {
        const labels = [...chart.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
        return labels.filter(([, a]) => labels.some(([, b]) => a != b &&
            a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom)).map(([text]) => text);
    })""")


def fits(page, skipped):
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    assert not misplaced(page, skipped), misplaced(page, skipped)
    assert not colliding_labels(page), colliding_labels(page)


def on_screen(page):
    fits(page, ".table")  # which scrolls


def on_phone(page):
    page.device(390, 844)
    page.evaluate("document.querySelectorAll('details').forEach(panel => panel.open = true)")
    fits(page, "nav")
    page.desktop()


def luminance(colour):
    parts = [float(part) / 255 for part in colour[colour.index("(") + 1:-1].split(",")[:3]]
    red, green, blue = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def in_both_themes(page):
    """All text has the contrast that WCAG asks for, 4.5 to 1."""
    for theme in "dark", "light":
        page.colour_scheme(theme)
        assert (luminance(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 0.1) == (theme == "dark")
        pairs = page.evaluate(f"""[...new Set({PIECES}('img').map(({{element}}) => {{
            let behind = element;
            while (getComputedStyle(behind).backgroundColor == 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
            return getComputedStyle(element)[element.matches('text') ? 'fill' : 'color'] + '|' +
                getComputedStyle(behind).backgroundColor;
        }}))]""")
        for pair in pairs:
            darker, lighter = sorted(map(luminance, pair.split("|")))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (theme, pair)


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def texts_to_print(page):
    """All but the controls. A table that wraps its rows leaves out its empty cells, and their headings."""
    skipped = "nav, .table + button, .readout, thead, .nil, .spare"
    return Counter(map(squeezed, page.evaluate(f"{PIECES}({skipped!r}).map(piece => piece.text)")))


def assert_printed(page, expected):
    printed = squeezed(page.print("page.pdf"))
    lost = [text for text, times in expected.items() if printed.count(text) < times]
    assert not lost, lost


def on_paper(page):
    closed = "document.querySelectorAll('details:not([open]), .folded').length"
    before = page.evaluate(closed)
    assert_printed(page, texts_to_print(page))
    assert page.evaluate(closed) == before
    # A PDF also holds text that is clipped, so the same layout is measured. Paper is white in any theme.
    page.device(A4_INSIDE_MARGINS, 900)
    page.call("Emulation.setEmulatedMedia", media="print", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    fits(page, "img")
    assert luminance(page.evaluate("getComputedStyle(document.body).color")) < 0.1
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.colour_scheme("light")
    page.desktop()


def on_paper_without_scripts(page, path):
    """As a mail program shows an attachment."""
    page.call("Emulation.setScriptExecutionDisabled", value=True)
    page.open(path)
    assert_printed(page, texts_to_print(page))
    page.call("Emulation.setScriptExecutionDisabled", value=False)

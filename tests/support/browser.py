"""Headless Chromium, driven through its debugging pipe, so that no port is opened."""
import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

# Keys other than characters, with the codes that make the browser itself act on them.
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35,
             "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


class Browser:
    def __init__(self, page):
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        assert program, "no chromium on PATH; name one with CHROMIUM"
        self.profile = tempfile.TemporaryDirectory()
        flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--disable-quic", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
                 "--window-size=1280,900", f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", program, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.session, self.ids = b"", [], {}, itertools.count(1)
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.open(page)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.stdin.close()
        self.process.wait()
        shutil.rmtree(self.profile.name, ignore_errors=True)

    def _receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "the browser ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def _send(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()

    def _result(self):
        while "id" not in (reply := self._receive()):
            pass
        assert "result" in reply, reply
        return reply["result"]

    def call(self, method, **params):
        self._send(method, **params)
        return self._result()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _until_loaded(self, method, **params):
        start = len(self.events)
        self.call(method, **params)
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events[start:]):
            self._receive()

    def open(self, page):
        self._until_loaded("Page.navigate", url=Path(page).absolute().as_uri())

    def back(self):
        """To the page before, which may come from the browser's cache with no load event."""
        history = self.call("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] - 1]
        start = len(self.events)
        self.call("Page.navigateToHistoryEntry", entryId=entry["id"])
        while not any(event.get("method") in ("Page.frameNavigated", "Page.navigatedWithinDocument")
                      for event in self.events[start:]):
            self._receive()
        self.wait_for("document.readyState == 'complete'")
        self.settle()

    def evaluate(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not self.evaluate(condition):
            assert time.monotonic() < deadline, f"never true: {condition}"
            assert not self.seen("Runtime.exceptionThrown"), self.seen("Runtime.exceptionThrown")

    def text(self, name):
        return self.evaluate(f"document.getElementById('{name}').textContent")

    def choose(self, name, value):
        self.evaluate(f"""{{ const control = document.getElementById('{name}');
            control.value = {json.dumps(value)};
            for (const kind of ['input', 'change']) control.dispatchEvent(new Event(kind)); }}""")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def settle(self):
        """Until the page has handled what was sent to it, and has drawn the result."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def box(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")

    def middle(self, selector):
        """Of the element, which is scrolled into view if need be."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoViewIfNeeded()")
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector):
        point = self.middle(selector)
        for kind in "mousePressed", "mouseReleased":
            self.mouse(kind, *point, button="left", clickCount=1)

    def press(self, *keys):
        """Each in turn, by its name in the DOM: press("Tab", "Shift+ArrowLeft", "+", " ")."""
        for name in keys:
            *held, key = name.split("+") if len(name) > 1 else [name]
            event = {"key": key, "modifiers": sum(MODIFIERS[modifier] for modifier in held),
                     "windowsVirtualKeyCode": KEY_CODES.get(key) or (ord(key.upper()) if key.isalnum() or
                                                                     key == " " else 0)}
            typed = "\r" if key == "Enter" else key if len(key) == 1 else ""
            self.call("Input.dispatchKeyEvent", type="keyDown" if typed else "rawKeyDown", text=typed, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def touch(self, kind, *points):
        """KIND is touchStart, touchMove or touchEnd, and POINTS are the fingers that are down after it."""
        self.call("Input.dispatchTouchEvent", type=kind,
                  touchPoints=[{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)])
        self.settle()

    def tap(self, x, y):
        # Both go at once, since a slow reply to the first would make it a long press.
        self._send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self._send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self._result(), self._result()
        self.settle()

    def swipe(self, *fingers, steps=4):
        """Each finger is (start, end). Two that move apart are a pinch."""
        self.touch("touchStart", *(start for start, _ in fingers))
        for step in range(1, steps + 1):
            self.touch("touchMove", *([a + (b - a) * step / steps for a, b in zip(*finger)] for finger in fingers))
        self.touch("touchEnd")

    def device(self, width, height, touch=False, density=1):
        """The screen, in CSS pixels. Open the page afterwards, to see it as it first appears there."""
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, mobile=touch,
                  deviceScaleFactor=density)
        self.call("Emulation.setTouchEmulationEnabled", enabled=touch, maxTouchPoints=5)
        self.settle()

    def phone(self):
        self.device(390, 844, touch=True, density=2)

    def desktop(self):
        self.device(1280, 900)

    def colour_scheme(self, name):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": name}])
        self.settle()

    def screenshot(self, path, whole_page=False):
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        more = {"captureBeyondViewport": True, "clip": {**size, "scale": 1}} if whole_page else {}
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot", **more)["data"]))

    def print(self, path):
        """To a PDF on A4, with the print dialogue's defaults. Gives the text that is on the paper."""
        pdf = self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        Path(path).write_bytes(base64.b64decode(pdf["data"]))
        return subprocess.run(["pdftotext", "-raw", path, "-"], check=True, capture_output=True,
                              encoding="utf-8").stdout

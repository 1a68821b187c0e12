"""Headless Chromium, driven through its debugging pipe, so that no port is opened."""
import json
import os
import shutil
import subprocess
import tempfile
import time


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
        self.unread, self.events, self.session = b"", [], {}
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

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "result" in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page):
        self.call("Page.navigate", url=f"file://{os.path.abspath(page)}")
        self.wait_for(f"location.href.endsWith({json.dumps(os.path.basename(page))}) && "
                      "document.readyState == 'complete'")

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

    def click(self, selector):
        box = self.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        for kind in "mousePressed", "mouseReleased":
            self.mouse(kind, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2,
                       button="left", clickCount=1)

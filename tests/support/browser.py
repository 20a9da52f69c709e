"""Headless Chromium, driven with real pointer and key events over its DevTools pipe."""

import base64
import contextlib
import itertools
import json
import os
import select
import signal
import subprocess
from pathlib import Path

from support.program import TIMEOUT_SECONDS

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it refuses to start as root otherwise
    "--no-first-run",
    "--no-zygote",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
CONTROL, SHIFT = 2, 8


class Browser:
    """One tab. `errors` has the page's exceptions and log, and `requests` all that it fetched."""

    def __init__(self, chromium, home):
        # Chromium reads its commands from descriptor 3, and answers on 4.
        plumbing = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self._process = subprocess.Popen(
            [*plumbing, chromium, *FLAGS, f"--user-data-dir={home}/profile", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": str(home)},
            bufsize=0,
            start_new_session=True,
        )
        self._serials, self._unread, self._session = itertools.count(1), b"", {}
        self.errors, self.requests, self._loaded = [], [], False
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self._call(f"{domain}.enable")

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def open(self, path, dark=False, width=1280, height=900):
        self.errors, self.requests, self._loaded = [], [], False
        size = dict(width=width, height=height, deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setDeviceMetricsOverride", **size)
        scheme = dict(name="prefers-color-scheme", value="dark" if dark else "light")
        self._call("Emulation.setEmulatedMedia", features=[scheme])
        self._call("Page.navigate", url=Path(path).absolute().as_uri())
        while not self._loaded:
            self._receive()
        self.settle()

    def evaluate(self, script):
        reply = self._call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self):
        """Returns once the page has drawn what it was asked to."""
        self.evaluate("new Promise((done) => requestAnimationFrame(done))")

    def texts(self, selector):
        """The text of each visible element that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter((e) => e.checkVisibility()).map((e) => e.innerText)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def box(self, selector):
        """Scrolls to the element, and returns its x, y, width and height in the window."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        return box["x"], box["y"], box["width"], box["height"]

    def click(self, selector):
        x, y, width, height = self.box(selector)
        self.drag(x + width / 2, y + height / 2)

    def drag(self, x, y, across=0):
        """Presses at a place in the window, and lets go that far to the right: by 0, a click."""
        for kind, place in ("Pressed", x), ("Moved", x + across), ("Released", x + across):
            self._mouse(kind, place, y, button="left", clickCount=1)

    def hover(self, x, y):
        self._mouse("Moved", x, y)

    def wheel(self, x, y, pixels, modifiers=0):
        self._mouse("Wheel", x, y, deltaX=0, deltaY=pixels, modifiers=modifiers)

    def press(self, *keys, modifiers=0):
        for key in keys:
            event = dict(key=key, windowsVirtualKeyCode=KEY_CODES.get(key, 0), modifiers=modifiers)
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def type(self, text):
        self._call("Input.insertText", text=text)
        self.settle()

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self._call("Page.captureScreenshot")["data"]))

    def _mouse(self, kind, x, y, **details):
        self._call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **details)
        self.settle()

    def _call(self, method, **parameters):
        serial = next(self._serials)
        request = dict(id=serial, method=method, params=parameters, **self._session)
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != serial:
            pass
        assert "error" not in reply, f"{method}: {reply['error']}"
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            ready = select.select([self._process.stdout], [], [], TIMEOUT_SECONDS)[0]
            piece = ready and self._process.stdout.read(1 << 20)
            assert piece, "Chromium doesn't answer"
            self._unread += piece
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self._loaded |= method == "Page.loadEventFired"
        if method in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(details)
        if method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        return message

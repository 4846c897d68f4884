#!/usr/bin/env python3
"""Opens a file in headless Chromium and acts as a user, one step for each line of stdin.

Usage: browse.py FILE

    move JS, click JS   the pointer goes to the [x, y] that the expression gives
    double JS, tap JS   a double click or a touch there
    wheel JS            Ctrl and the wheel there, to zoom in
    size WIDTH HEIGHT   of the window
    type TEXT           into whatever has the focus
    key NAME            such as Enter or +
    answer TEXT         what to say to prompts from now on
    print JS            the expression's value
    shoot FILE          a screenshot

A script error, a dialog that nobody expects or a request for another file is a failure.
"""
import base64
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from typing import Any, Optional

FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --window-size=1400,900""".split()
CLICKS = {"move": 0, "click": 1, "double": 2}
CTRL, TAB = 2, 9


class Browser:
    def __init__(self, profile: str, url: str) -> None:
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={profile}"]
        # Chromium reads its commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             os.environ.get("CHROMIUM", "chromium"), *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.url = url
        self.unread = b""
        self.calls = 0
        self.loaded = False
        self.answer: Optional[str] = None
        self.session: dict[str, str] = {}

    def open(self) -> None:
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.loaded = False
        self.call("Page.navigate", url=self.url)
        while not self.loaded:
            self.receive()

    def send(self, method: str, **params: Any) -> int:
        assert self.process.stdin
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return self.calls

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read(1 << 20) or sys.exit("Chromium has quit")
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event == "Page.loadEventFired":
            self.loaded = True
        elif event == "Page.javascriptDialogOpening" and self.answer is not None:
            self.send("Page.handleJavaScriptDialog", accept=True, promptText=self.answer)
        elif ("error" in message
              or event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening")
              or event == "Network.requestWillBeSent"
              and message["params"]["request"]["url"] != self.url):
            sys.exit(f"unexpected: {message}")
        return message

    def call(self, method: str, **params: Any) -> Any:
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            pass
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        if "exceptionDetails" in result:
            sys.exit(f"{expression}: {result['result']}")
        return result["result"].get("value")

    def point(self, expression: str, clicks: int = 0) -> None:
        x, y = self.evaluate(expression)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for count in range(1, clicks + 1):
            for action in "mousePressed", "mouseReleased":
                self.call("Input.dispatchMouseEvent", type=action, x=x, y=y, button="left",
                          clickCount=count)

    def step(self, verb: str, argument: str) -> None:
        if verb in CLICKS:
            self.point(argument, CLICKS[verb])
        elif verb == "wheel":
            x, y = self.evaluate(argument)
            self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0,
                      deltaY=-120, modifiers=CTRL)
        elif verb == "tap":
            x, y = self.evaluate(argument)
            self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
            self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        elif verb == "size":
            width, height = map(int, argument.split())
            self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=1, mobile=False)
        elif verb == "type":
            self.call("Input.insertText", text=argument)
        elif verb == "key":
            self.call("Input.dispatchKeyEvent", type="keyDown", key=argument,
                      windowsVirtualKeyCode=TAB * (argument == "Tab"))
        elif verb == "answer":
            self.answer = argument
        elif verb == "print":
            print(self.evaluate(argument))
        elif verb == "shoot":
            picture = self.call("Page.captureScreenshot")["data"]
            pathlib.Path(argument).write_bytes(base64.b64decode(picture))
        else:
            sys.exit(f"no such step: {verb}")
        # A step's scroll and pointer events arrive with the next frames.
        self.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile, pathlib.Path(sys.argv[1]).resolve().as_uri())
        try:
            browser.open()
            for line in sys.stdin:
                verb, _, argument = line.strip().partition(" ")
                browser.step(verb, argument)
        finally:
            browser.process.terminate()
            browser.process.wait()


main()

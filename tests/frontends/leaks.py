"""Prototypes that try to reach a loopback listener, each in another way."""

import select
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from html import escape

_LINK = '<link rel=preconnect href="http://HOST/">'
_CALL = (
    "<script>call = new RTCPeerConnection({iceServers: [{urls: 'stun:HOST'}]});"
    "call.createDataChannel('a'); call.setLocalDescription()</script>"
)
WAYS = {
    "preconnect": _LINK,
    "added": "<script>document.head.append(Object.assign(document.createElement('link'),"
    "{rel: 'preconnect', href: 'http://HOST/'}))</script>",
    "navigation": "<script>location = 'http://HOST/'</script>",
    "refresh": '<meta http-equiv=refresh content="0;url=http://HOST/">',
    "frame": '<iframe src="http://HOST/"></iframe>',
    "click": '<a class=go href="http://HOST/">Go</a>',
    "drawn-link": '<svg><a xlink:href="http://HOST/"><rect class=go width=50 height=50 /></a></svg>',
    "misparsed": f"<svg><style><p>{_LINK}</style></svg>",
    "control-character": f"<style><\x1c/style><\x1c{_LINK[1:]}</style>",
    "picture": '<img src="http://HOST/"><style>@import "http://HOST/";</style>',
    "webrtc": _CALL,
    "nested-webrtc": f'<iframe srcdoc="{escape(_CALL)}"></iframe>',
}


@dataclass
class Listeners:
    prototypes: dict[str, str]
    sockets: dict[socket.socket, str]

    def reached_from(self, tab) -> set[str]:
        """The ways that got through, once the links in the tab's frames have been clicked."""
        for name in self.prototypes.keys() & {"click", "drawn-link"}:
            tab.frame_locator(f"iframe[title='{name}.html']").locator(".go").click(no_wait_after=True)
        tab.wait_for_timeout(1500)
        return {self.sockets[one] for one in select.select(list(self.sockets), [], [], 0)[0]}


@contextmanager
def listening(*but: str) -> Iterator[Listeners]:
    listeners = Listeners({}, {})
    with ExitStack() as stack:
        for name in (name for name in WAYS if name not in but):
            one = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM if "webrtc" in name else socket.SOCK_STREAM))
            one.bind(("127.0.0.1", 0))
            if one.type == socket.SOCK_STREAM:
                one.listen()
            listeners.sockets[one] = name
            listeners.prototypes[name] = WAYS[name].replace("HOST", f"127.0.0.1:{one.getsockname()[1]}")
        yield listeners

"""Fails any connection or name look-up that is not for the loopback interface."""

import sys

LOOPBACK = ("127.0.0.1", "::1", "localhost", b"127.0.0.1", b"localhost", "", None)


def guard(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in LOOPBACK:
        raise AssertionError(f"Tests may reach only the loopback interface, not {host!r}")


def refuse_other_hosts():
    sys.addaudithook(guard)


if __name__ == "sitecustomize":
    refuse_other_hosts()

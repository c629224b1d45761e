"""For both imitations. They start for every call, so they import little."""

import _socket
import json
import sys


def say(**event):
    print(json.dumps(event), flush=True)


def options(switches, valued, optional=()):
    """Each option's values. As in the real programs, an unknown one is an error."""
    if len(" ".join(sys.argv)) > 8191:  # all that cmd.exe takes, through which npm's programs start on Windows
        sys.exit("The command line is too long.")
    given, args = {}, iter(sys.argv[1:])
    for arg in args:
        name, equals, value = arg.partition("=")
        if name not in (*switches, *valued, *optional):
            sys.exit(f"error: unknown option '{name}'")
        given.setdefault(name, []).append(next(args) if name in valued and not equals else value)
    if missing := [name for name in switches + valued if name not in given]:
        sys.exit(f"error: the imitation expects {missing}")
    return given


def read(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


def post(url, key, body):
    """The status, the rest of the head, and each JSON value as it comes."""
    port, _, path = url.removeprefix("http://127.0.0.1:").partition("/")
    data, connection = json.dumps(body).encode(), _socket.socket()
    connection.connect(("127.0.0.1", int(port)))
    head = f"POST /{path} HTTP/1.1\r\nconnection: close\r\nx-api-key: {key}\r\ncontent-length: {len(data)}\r\n\r\n"
    connection.sendall(head.encode() + data)
    lines = open(connection.detach(), encoding="utf-8")  # noqa: SIM115
    status, head = int(lines.readline().split()[1]), "".join(iter(lines.readline, "\n"))
    return status, head, (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith(("{", "data: ")))

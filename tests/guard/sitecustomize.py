"""While $LOOPBACK_GUARD names a folder, refuse every address but loopback, and record it there."""

import os
import sys

LOOPBACK = ("127.0.0.1", "::1", "::ffff:127.0.0.1", "localhost")
WITH_ADDRESS = ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg")
LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def record(kind, text):
    with open(os.path.join(os.environ["LOOPBACK_GUARD"], f"{kind}-{os.getpid()}"), "a") as file:
        file.write(text + "\n")


def guard(event, arguments):
    if event in WITH_ADDRESS and isinstance(arguments[1], tuple):  # else a Unix socket
        host = arguments[1][0]
    elif event in LOOK_UPS:
        host = arguments[0]
    else:
        return
    if host not in LOOPBACK and "LOOPBACK_GUARD" in os.environ:
        record("refused", f"{event} {arguments} in {sys.orig_argv}")
        raise PermissionError(f"{host!r} is not loopback")


sys.addaudithook(guard)
record("started", " ".join(sys.orig_argv))

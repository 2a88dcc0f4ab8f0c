"""Stops a rerun whose code uses the network outside any live call. A seat belt, not a sandbox."""

import ipaddress
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from tracetui.tracers.capture.patching import patch
from tracetui.tracers.import_hooks import when_imported
from tracetui.tracers.rerun.calls import ancestors
from tracetui.tracers.rerun.plan import NETWORK
from tracetui.tracers.rerun.session import Current, Session


def hook_sockets(current: Current) -> None:
    """Python cannot remove an audit hook, so this one stays, and does nothing after a rerun."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _ADDRESSES and (session := current()) and (to := _ADDRESSES[event](*arguments)):
            _check(session, *to)

    def audited(event: str, method: Any) -> Any:
        def wrapper(proactor: Any, sock: socket.socket, *arguments: Any, **named: Any) -> Any:
            audit(event, (sock, named.get("addr", arguments[-1])))
            return method(proactor, sock, *arguments, **named)

        return wrapper

    def hook_proactor(events: Any) -> None:
        """The event loop of Windows goes round the socket's methods, and their audit events."""
        patch(events.IocpProactor, "connect", partial(audited, "socket.connect"))
        patch(events.IocpProactor, "sendto", partial(audited, "socket.sendto"))

    sys.addaudithook(audit)
    when_imported("asyncio.windows_events", hook_proactor)


def hook_httpx(current: Current, httpx: Any) -> None:
    """A connection that a live call has left open needs no `connect`."""
    patch(httpx.HTTPTransport, "handle_request", partial(_checking, current))
    patch(httpx.AsyncHTTPTransport, "handle_async_request", partial(_checking, current))


def _checking(current: Current, handle: Any) -> Any:
    def wrapper(transport: Any, request: Any) -> Any:
        if session := current():
            url = request.url
            _check(session, url.host, url.port or (443 if url.scheme == "https" else 80))
        return handle(transport, request)

    return wrapper


def _check(session: Session, host: object, port: object) -> None:
    session.check_not_stopped()
    if NETWORK in session.plan.allow or session.is_in_live_call():
        return
    span = session.running_span()
    nodes = [each.name for each in (span, *ancestors(span)) if each.kind == "node"] if span else []
    who = f"node {nodes[0]}" if nodes else "the program"
    session.stop(f"{who} connects to {host}:{port} outside any call. Add --allow network.")


def _connected(sock: socket.socket, address: Any) -> Any:
    is_internet = sock.family in (socket.AF_INET, socket.AF_INET6)
    return address[:2] if is_internet and address and not _is_making_a_pair() else None


def _is_making_a_pair() -> bool:
    """On Windows `socketpair`, which every event loop calls, connects to itself over loopback."""
    code = getattr(socket.socketpair, "__code__", None)
    return any(frame.f_code is code for frame, _ in traceback.walk_stack(sys._getframe()))


def _looked_up(host: Any, port: Any, *_: Any) -> Any:
    """Offline, a failed look-up comes before any `connect`, and the program could catch it."""
    is_for_a_loop = threading.current_thread().name.startswith("asyncio_")  # with no context
    if not host or not port or is_for_a_loop or host in ("localhost", socket.gethostname()):
        return None
    host = host.decode() if type(host) is bytes else host
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host, port
    return None


_ADDRESSES: dict[str, Callable[..., Any]] = {
    "socket.connect": _connected,
    "socket.sendto": _connected,
    "socket.getaddrinfo": _looked_up,
    "http.client.send": lambda connection, _: (connection.host, connection.port),
}

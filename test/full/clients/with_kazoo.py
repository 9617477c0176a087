"""kazoo against three members. See program.ts for the dialogue."""

import sys
import time
from contextlib import contextmanager

from kazoo import exceptions
from kazoo.client import KazooClient
from kazoo.protocol.states import KazooState, KeeperState
from kazoo.security import make_acl, make_digest_acl

SERVERS = sys.argv[1]
PATIENCE_SECONDS = 30


def ask(action):
    print("ask", action, flush=True)
    input()


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def raises(error):
    try:
        yield
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


@contextmanager
def session(hosts=SERVERS, **options):
    retry = {"max_tries": -1, "max_delay": 0.2}
    client = KazooClient(hosts, timeout=PATIENCE_SECONDS, connection_retry=retry, command_retry=retry, **options)
    client.start(PATIENCE_SECONDS)
    try:
        yield client
    finally:
        client.stop()
        client.close()


def nodes(client):
    client.create("/kazoo/名", "值".encode(), makepath=True)
    data, stat = client.get("/kazoo/名")
    assert (data.decode(), stat.version, stat.dataLength) == ("值", 0, 3)
    with raises(exceptions.BadVersionError):
        client.set("/kazoo/名", b"", version=5)
    with raises(exceptions.NotEmptyError):
        client.delete("/kazoo")
    path, stat = client.create("/kazoo/job-", None, sequence=True, ephemeral=True, include_data=True)
    assert (path, stat.owner_session_id) == ("/kazoo/job-0000000001", client.client_id[0])
    assert client.get(path)[0] is None

    failing = client.transaction()
    failing.create("/kazoo/half")
    failing.check("/kazoo/名", 9)
    failing.delete(path)
    expected = [exceptions.RolledBackError, exceptions.BadVersionError, exceptions.RuntimeInconsistency]
    assert [type(result) for result in failing.commit()] == expected
    assert sorted(client.get_children("/kazoo")) == ["job-0000000001", "名"]


def access(client):
    client.create("/kazoo/by-digest", b"d", acl=[make_digest_acl("orders", "orders-secret", all=True)])
    client.create("/kazoo/by-sasl", b"s", acl=[make_acl("sasl", "billing", all=True)])
    for path in ["/kazoo/by-digest", "/kazoo/by-sasl"]:
        with raises(exceptions.NoAuthError):
            client.get(path)
    with session(auth_data=[("digest", "orders:orders-secret")]) as orders:
        assert orders.get("/kazoo/by-digest")[0] == b"d"
    sasl = {"mechanism": "DIGEST-MD5", "username": "billing", "password": "billing-secret"}
    with session(sasl_options=sasl) as billing:
        assert billing.get("/kazoo/by-sasl")[0] == b"s"


def words(client):
    assert client.server_version()[:2] == (3, 9)
    assert (client.command(b"ruok"), client.command(b"isro")) == ("imok", "rw")
    figures = dict(line.split("\t") for line in client.command(b"mntr").splitlines())
    assert figures["zk_server_state"] in ("leader", "follower")
    assert int(figures["zk_ephemerals_count"]) >= 1
    assert f"sid={client.client_id[0]:#x}," in client.command(b"cons")


def failover(client):
    identity, states, values = client.client_id, [], []
    client.add_listener(states.append)
    client.create("/kazoo/watched", b"before")
    client.DataWatch("/kazoo/watched", lambda data, stat: values.append(data))
    with session() as other:
        held, wanted = client.Lock("/kazoo/lock", "first"), other.Lock("/kazoo/lock", "second")
        assert held.acquire(timeout=PATIENCE_SECONDS)
        ask("kill-leader")
        until(lambda: client.connected and other.connected)
        with raises(exceptions.LockTimeout):
            wanted.acquire(timeout=0.2)
        other.set("/kazoo/watched", b"after")
        until(lambda: values[-1] == b"after")
        held.release()
        assert wanted.acquire(timeout=PATIENCE_SECONDS)
    assert client.client_id == identity
    assert KazooState.SUSPENDED in states and KazooState.LOST not in states


def read_only(_):
    ask("leave-first-alone")
    with session(SERVERS.split(",")[0], read_only=True) as client:
        assert client.client_state == KeeperState.CONNECTED_RO
        assert client.command(b"isro") == "ro"
        assert client.get("/kazoo/名")[0].decode() == "值"
        with raises(exceptions.NotReadOnlyCallError):
            client.create("/kazoo/written")
        ask("start-all")
        until(lambda: client.client_state == KeeperState.CONNECTED)
        client.retry(client.ensure_path, "/kazoo/written")


with session() as main:
    for step in [nodes, access, words, failover, read_only]:
        step(main)
        print("ok", step.__name__, flush=True)

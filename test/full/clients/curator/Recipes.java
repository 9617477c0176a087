import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryUntilElapsed;

/** Curator's recipes in two sessions, each across the death of the leader. See program.ts for the dialogue. */
public class Recipes {
  static final int PATIENCE_SECONDS = 30;
  static final Scanner INPUT = new Scanner(System.in);

  public static void main(String[] args) throws Exception {
    try (CuratorFramework first = connect(args[0]); CuratorFramework second = connect(args[0])) {
      long session = sessionOf(first);
      mutex(first, second);
      latch(first, second);
      cache(first, second);
      check(sessionOf(first) == session, "the session outlives three leaders");
    }
  }

  static void mutex(CuratorFramework first, CuratorFramework second) throws Exception {
    InterProcessMutex held = new InterProcessMutex(first, "/curator/lock");
    InterProcessMutex wanted = new InterProcessMutex(second, "/curator/lock");
    check(held.acquire(PATIENCE_SECONDS, SECONDS), "a free lock is taken");
    check(!wanted.acquire(200, MILLISECONDS), "a timed acquire of a held lock gives up");
    until(() -> held.getParticipantNodes().size() == 1, "it leaves no node behind");

    AtomicBoolean released = new AtomicBoolean();
    FutureTask<Boolean> waiter = new FutureTask<>(() -> {
      boolean inTurn = wanted.acquire(2 * PATIENCE_SECONDS, SECONDS) && released.get();
      wanted.release();
      return inTurn;
    });
    new Thread(waiter).start();
    until(() -> held.getParticipantNodes().size() == 2, "the waiter queues");
    killLeader();
    check(held.getParticipantNodes().size() == 2 && !waiter.isDone(), "holder and waiter keep their places");
    released.set(true);
    held.release();
    check(waiter.get(), "the waiter gets the lock, and only after its release");
    until(() -> first.checkExists().forPath("/curator") == null, "the emptied containers are swept");
    System.out.println("ok InterProcessMutex");
  }

  static void latch(CuratorFramework first, CuratorFramework second) throws Exception {
    LeaderLatch leading = new LeaderLatch(first, "/curator/latch", "first");
    LeaderLatch waiting = new LeaderLatch(second, "/curator/latch", "second");
    leading.start();
    check(leading.await(PATIENCE_SECONDS, SECONDS), "the only participant leads");
    waiting.start();
    until(() -> leading.getParticipants().size() == 2, "the second joins");
    killLeader();
    check(leading.await(PATIENCE_SECONDS, SECONDS), "the first leads again after reconnecting");
    check(waiting.getLeader().getId().equals("first") && !waiting.hasLeadership(), "the second agrees");
    leading.close();
    check(waiting.await(PATIENCE_SECONDS, SECONDS), "the second takes over");
    waiting.close();
    System.out.println("ok LeaderLatch");
  }

  static void cache(CuratorFramework reader, CuratorFramework writer) throws Exception {
    writer.create().creatingParentsIfNeeded().forPath("/cached/a/deep", "1".getBytes());
    writer.create().forPath("/cached/b", "2".getBytes());
    try (CuratorCache cache = CuratorCache.build(reader, "/cached")) {
      AtomicInteger deletions = new AtomicInteger();
      cache.listenable().addListener((type, before, after) -> deletions.addAndGet(after == null ? 1 : 0));
      cache.start();
      until(() -> valuesIn(cache).equals(Map.of("/cached/a/deep", "1", "/cached/b", "2")), "the cache loads");
      writer.setData().forPath("/cached/a/deep", "3".getBytes());
      until(() -> "3".equals(valuesIn(cache).get("/cached/a/deep")), "the cache follows a change");
      killLeader();
      writer.delete().idempotent().forPath("/cached/b");
      writer.create().idempotent().forPath("/cached/a/new", "4".getBytes());
      until(() -> valuesIn(cache).equals(Map.of("/cached/a/deep", "3", "/cached/a/new", "4")), "the cache catches up");
      writer.setData().forPath("/cached/a/new", "5".getBytes());
      until(() -> "5".equals(valuesIn(cache).get("/cached/a/new")), "its recursive watch is back");
      until(() -> deletions.get() == 1, "its listener hears of the one deletion");
    }
    System.out.println("ok CuratorCache");
  }

  static Map<String, String> valuesIn(CuratorCache cache) {
    return cache.stream()
        .filter(node -> node.getStat().getDataLength() > 0)
        .collect(Collectors.toMap(ChildData::getPath, node -> new String(node.getData())));
  }

  static CuratorFramework connect(String servers) throws Exception {
    RetryUntilElapsed retry = new RetryUntilElapsed(PATIENCE_SECONDS * 1000, 50);
    CuratorFramework client = CuratorFrameworkFactory.newClient(servers, 40_000, 15_000, retry);
    client.start();
    check(client.blockUntilConnected(PATIENCE_SECONDS, SECONDS), "the client connects");
    return client;
  }

  static long sessionOf(CuratorFramework client) throws Exception {
    return client.getZookeeperClient().getZooKeeper().getSessionId();
  }

  static void killLeader() {
    System.out.println("ask kill-leader");
    INPUT.nextLine();
  }

  static void until(Callable<Boolean> condition, String what) throws Exception {
    long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
    while (!condition.call()) {
      check(System.nanoTime() < deadline, what);
      Thread.sleep(20);
    }
  }

  static void check(boolean holds, String what) {
    if (!holds) throw new AssertionError("Not true: " + what);
  }
}

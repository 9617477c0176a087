/* ZooKeeper's threaded C client against three members. See program.ts for the dialogue. */
#define THREADED
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zookeeper/zookeeper.h>

#define PATIENCE_MS 30000
#define POLL_MS 20

#define CHECK(holds)                                                  \
  do {                                                                \
    if (!(holds)) {                                                   \
      fprintf(stderr, "Not true at line %d: %s\n", __LINE__, #holds); \
      exit(1);                                                        \
    }                                                                 \
  } while (0)

#define UNTIL(holds) \
  for (int waited = 0; !(holds); waited += POLL_MS, usleep(POLL_MS * 1000)) CHECK(waited < PATIENCE_MS)

static void note_event(zhandle_t *client, int type, int state, const char *path, void *last_type) {
  if (type != ZOO_SESSION_EVENT) *(atomic_int *)last_type = type;
}

static zhandle_t *connect_to(const char *servers) {
  zhandle_t *client = zookeeper_init(servers, NULL, PATIENCE_MS, NULL, NULL, 0);
  UNTIL(zoo_state(client) == ZOO_CONNECTED_STATE);
  return client;
}

static void nodes(zhandle_t *client) {
  char text[64];
  int length = sizeof text;
  struct Stat stat;
  CHECK(zoo_create(client, "/c", NULL, -1, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, NULL, 0) == ZOK);
  CHECK(zoo_get(client, "/c", 0, text, &length, &stat) == ZOK && length == -1);
  CHECK(zoo_set(client, "/c", "one", 3, 7) == ZBADVERSION);
  CHECK(zoo_create2(client, "/c/job-", "x", 1, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL_SEQUENTIAL, text, sizeof text,
                    &stat) == ZOK);
  CHECK(strcmp(text, "/c/job-0000000000") == 0 && stat.ephemeralOwner == zoo_client_id(client)->client_id);

  zoo_op_t ops[3];
  zoo_op_result_t results[3];
  zoo_create_op_init(&ops[0], "/c/made", "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, text, sizeof text);
  zoo_check_op_init(&ops[1], "/c", 4);
  zoo_set_op_init(&ops[2], "/c", "one", 3, 0, &stat);
  CHECK(zoo_multi(client, 3, ops, results) == ZBADVERSION && results[2].err == ZRUNTIMEINCONSISTENCY);
  zoo_check_op_init(&ops[1], "/c", 0);
  CHECK(zoo_multi(client, 3, ops, results) == ZOK && stat.version == 1 && stat.numChildren == 2);
}

static void access_control(zhandle_t *client, zhandle_t *other) {
  const char *credential = "orders:orders-secret";
  struct ACL_vector acl;
  struct Stat stat;
  CHECK(zoo_create(client, "/c/private", "", 0, &ZOO_CREATOR_ALL_ACL, ZOO_PERSISTENT, NULL, 0) == ZINVALIDACL);
  CHECK(zoo_add_auth(client, "digest", credential, strlen(credential), NULL, NULL) == ZOK);
  CHECK(zoo_create(client, "/c/private", "", 0, &ZOO_CREATOR_ALL_ACL, ZOO_PERSISTENT, NULL, 0) == ZOK);
  CHECK(zoo_get_acl(client, "/c/private", &acl, &stat) == ZOK && strncmp(acl.data[0].id.id, "orders:", 7) == 0);
  CHECK(zoo_set(other, "/c/private", "x", 1, -1) == ZNOAUTH);
}

static void failover(zhandle_t *client, zhandle_t *other) {
  static atomic_int on_missing, on_children;
  struct String_vector children;
  struct Stat stat;
  int64_t session = zoo_client_id(client)->client_id;
  CHECK(zoo_wexists(client, "/c/later", note_event, &on_missing, &stat) == ZNONODE);
  CHECK(zoo_wget_children(client, "/c", note_event, &on_children, &children) == ZOK && children.count == 3);

  char answer[16];
  puts("ask kill-leader");
  CHECK(fgets(answer, sizeof answer, stdin));
  UNTIL(zoo_exists(other, "/c", 0, &stat) == ZOK);
  CHECK(zoo_create(other, "/c/later", "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_PERSISTENT, NULL, 0) == ZOK);
  UNTIL(on_missing == ZOO_CREATED_EVENT && on_children == ZOO_CHILD_EVENT);
  CHECK(zoo_set(client, "/c/private", "x", 1, -1) == ZOK);
  CHECK(zoo_exists(other, "/c/job-0000000000", 0, &stat) == ZOK && stat.ephemeralOwner == session);
  CHECK(zookeeper_close(client) == ZOK);
  UNTIL(zoo_exists(other, "/c/job-0000000000", 0, &stat) == ZNONODE);
}

int main(int count, char **arguments) {
  setlinebuf(stdout);
  zoo_set_debug_level(ZOO_LOG_LEVEL_WARN);
  zhandle_t *client = connect_to(arguments[1]), *other = connect_to(arguments[1]);
  nodes(client);
  puts("ok nodes");
  access_control(client, other);
  puts("ok access");
  failover(client, other);
  puts("ok failover");
  return zookeeper_close(other);
}

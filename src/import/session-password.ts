const ZOOKEEPER_SALT = 0xb3415c00n;
const PASSWORD_BYTES = 16;

/** The linear congruential generator that Java specifies for `java.util.Random`. */
const MULTIPLIER = 0x5deece66dn;
const INCREMENT = 11n;
const STATE_BITS = 48;

/** ZooKeeper stores no passwords: it seeds Java's generator with the session's id. */
export function sessionPassword(id: bigint): Buffer {
  const password = Buffer.alloc(PASSWORD_BYTES);
  let state = id ^ ZOOKEEPER_SALT ^ MULTIPLIER;
  for (let at = 0; at < PASSWORD_BYTES; at += 4) {
    state = BigInt.asUintN(STATE_BITS, state * MULTIPLIER + INCREMENT);
    password.writeUInt32LE(Number(state >> 16n), at);
  }
  return password;
}

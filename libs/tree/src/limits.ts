const MIB = 1024 * 1024;

/** Paths that one connection may watch, and their total length. */
export const WATCHED_PATHS_MAX = 1_000_000;
export const WATCHED_PATH_CHARS_MAX = 128 * MIB;

/** The same for all of a member's connections together. */
export const MEMBER_WATCHES_MAX = 5_000_000;
export const MEMBER_WATCHED_PATH_CHARS_MAX = 256 * MIB;

/** A transaction with all that features add to it. Every member holds it in memory several times over. */
export const AMENDED_TRANSACTION_BYTES_MAX = 64 * MIB;
/** Each new quota walks its subtree. */
export const NEW_QUOTAS_PER_TRANSACTION_MAX = 16;

/** More than fit in a request of the default size. */
export const MULTI_OPERATIONS_MAX = 65_536;
/** A short multiRead can ask for the same large node many times. */
export const MULTI_READ_REPLY_BYTES_MAX = 64 * MIB;

export const ACL_ENTRIES_MAX = 4096;
/** All the ACLs of one request together. The `auth` scheme makes them longer than the request itself. */
export const REQUEST_ACL_BYTES_MAX = 4 * MIB;

export const TTL_MS_MAX = 2 ** 40 - 1;

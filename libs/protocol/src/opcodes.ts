export const Op = {
  Create: 1,
  Delete: 2,
  Exists: 3,
  GetData: 4,
  SetData: 5,
  GetAcl: 6,
  SetAcl: 7,
  GetChildren: 8,
  Sync: 9,
  Ping: 11,
  GetChildren2: 12,
  Check: 13,
  Multi: 14,
  Create2: 15,
  Reconfig: 16,
  CheckWatches: 17,
  RemoveWatches: 18,
  CreateContainer: 19,
  CreateTtl: 21,
  MultiRead: 22,
  Auth: 100,
  SetWatches: 101,
  Sasl: 102,
  GetEphemerals: 103,
  GetAllChildrenNumber: 104,
  SetWatches2: 105,
  AddWatch: 106,
  WhoAmI: 107,
  CloseSession: -11,
} as const;
export type Op = (typeof Op)[keyof typeof Op];

/** The type of a failed entry in a multi, and of the header that ends the list. */
export const MULTI_NO_OP = -1;

/** Request ids with a fixed meaning. Some clients use ordinary ids for auth and setWatches. */
export const Xid = { Event: -1, Ping: -2, Auth: -4, SetWatches: -8 } as const;
export type Xid = (typeof Xid)[keyof typeof Xid];

/** The `flags` of a create: an enumeration, not bits. */
export const CreateMode = {
  Persistent: 0,
  Ephemeral: 1,
  PersistentSequential: 2,
  EphemeralSequential: 3,
  Container: 4,
  Ttl: 5,
  TtlSequential: 6,
} as const;
export type CreateMode = (typeof CreateMode)[keyof typeof CreateMode];

export const EventType = { Created: 1, Deleted: 2, DataChanged: 3, ChildrenChanged: 4 } as const;
export type EventType = (typeof EventType)[keyof typeof EventType];

/** The state that every event from a server carries. */
export const STATE_CONNECTED = 3;

/** Which watches checkWatches and removeWatches mean. */
export const WatcherType = { Children: 1, Data: 2, Any: 3, Persistent: 4, Recursive: 5 } as const;
export type WatcherType = (typeof WatcherType)[keyof typeof WatcherType];

export const AddWatchMode = { Persistent: 0, Recursive: 1 } as const;
export type AddWatchMode = (typeof AddWatchMode)[keyof typeof AddWatchMode];

/** Matches every version. */
export const ANY_VERSION = -1;

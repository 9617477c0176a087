export const ErrorCode = {
  Ok: 0,
  SystemError: -1,
  /** An operation of a multi that came after the failed one. */
  RuntimeInconsistency: -2,
  DataInconsistency: -3,
  ConnectionLoss: -4,
  Marshalling: -5,
  Unimplemented: -6,
  OperationTimeout: -7,
  BadArguments: -8,
  UnknownSession: -12,
  NewConfigNoQuorum: -13,
  ReconfigInProgress: -14,
  ApiError: -100,
  NoNode: -101,
  NoAuth: -102,
  BadVersion: -103,
  NoChildrenForEphemerals: -108,
  NodeExists: -110,
  NotEmpty: -111,
  SessionExpired: -112,
  InvalidAcl: -114,
  AuthFailed: -115,
  SessionMoved: -118,
  NotReadOnly: -119,
  EphemeralOnLocalSession: -120,
  NoWatcher: -121,
  ReconfigDisabled: -123,
  AuthRequired: -124,
  QuotaExceeded: -125,
  Throttled: -127,
} as const;
export type ErrorCode = (typeof ErrorCode)[keyof typeof ErrorCode];

/** An operation on a znode was refused. */
export class ZnodeError extends Error {
  override readonly name = 'ZnodeError';

  constructor(
    readonly code: ErrorCode,
    readonly path: string,
    reason: string,
  ) {
    super(`${JSON.stringify(path)}: ${reason}`);
  }
}

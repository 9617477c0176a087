import type { ByteReader } from '#base';
import { ErrorCode, Op } from '#protocol';
import type { Credentials } from './credentials.js';
import type { Replies } from './replies.js';

/** Answers an auth or sasl request on arrival, ahead of any that waits. False means the connection must close. */
export function authenticate(
  xid: number,
  opcode: number,
  body: ByteReader,
  credentials: Credentials,
  replies: Replies,
): boolean {
  if (opcode === Op.Auth) body.int();
  const outcome = opcode === Op.Auth ? credentials.add(body.text(), body.bytes()) : credentials.sasl(body.bytes());
  const start = replies.begin(xid, 0);
  if (opcode === Op.Sasl) replies.out.bytes(outcome instanceof Buffer ? outcome : null);
  const failure = opcode === Op.Sasl && credentials.requiresSasl ? ErrorCode.AuthRequired : ErrorCode.AuthFailed;
  replies.end(start, outcome === false ? failure : ErrorCode.Ok);
  return outcome !== false;
}

import { ByteReader } from '#base';
import { MULTI_NO_OP, Op } from '#protocol';

/** Whether a write could need more room. Deleting must still work when there is none left. */
export function mayGrowTree(opcode: number, body: ByteReader): boolean {
  if (opcode !== Op.Multi) return opcode !== Op.Delete && opcode !== Op.CloseSession && opcode !== Op.Reconfig;
  const ops = new ByteReader(body.buffer, body.at, body.end);
  for (let type = ops.int(); type !== MULTI_NO_OP; type = ops.int()) {
    if (type !== Op.Delete && type !== Op.Check) return true;
    ops.skip(5);
    ops.bytes();
    ops.int();
  }
  return false;
}

import { Op } from '#protocol';

/** How a connection treats an opcode. A slow read can cost far more than its size suggests. */
export const Kind = { Unknown: 0, Read: 1, Write: 2, Sync: 3, Ping: 4, Authentication: 5, SlowRead: 6 } as const;

const OPCODES: [kind: number, opcodes: number[]][] = [
  [Kind.Read, [Op.Exists, Op.GetData, Op.GetAcl, Op.GetChildren, Op.GetChildren2, Op.WhoAmI]],
  [Kind.SlowRead, [Op.MultiRead, Op.GetEphemerals, Op.GetAllChildrenNumber, Op.SetWatches, Op.SetWatches2]],
  [Kind.Read, [Op.CheckWatches, Op.RemoveWatches, Op.AddWatch]],
  [Kind.Write, [Op.Create, Op.Create2, Op.CreateContainer, Op.CreateTtl, Op.Delete, Op.SetData, Op.SetAcl]],
  [Kind.Write, [Op.Multi, Op.Reconfig, Op.CloseSession]],
  [Kind.Sync, [Op.Sync]],
  [Kind.Ping, [Op.Ping]],
  [Kind.Authentication, [Op.Auth, Op.Sasl]],
];

const LOWEST = Op.CloseSession;
const KINDS = new Uint8Array(128);
for (const [kind, opcodes] of OPCODES) for (const opcode of opcodes) KINDS[opcode - LOWEST] = kind;

export const kindOf = (opcode: number): number => KINDS[opcode - LOWEST] ?? Kind.Unknown;

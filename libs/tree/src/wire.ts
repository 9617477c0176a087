import { type ByteReader, type ByteWriter, MalformedInput } from '#base';
import { type ErrorCode, MULTI_NO_OP } from '#protocol';

export function readPath(body: ByteReader): string {
  const path = body.text();
  if (path === null) throw new MalformedInput('a null path');
  return path;
}

/** Reads the header of the next entry in a multi or multiRead, and returns its opcode; null at the end of the list. */
export function readMultiHeader(body: ByteReader): number | null {
  const opcode = body.int();
  const done = body.bool();
  body.int();
  return done ? null : opcode;
}

export function writeMultiHeader(out: ByteWriter, opcode: number): void {
  out.int(opcode).bool(false).int(0);
}

export function writeMultiError(out: ByteWriter, error: ErrorCode): void {
  out.int(MULTI_NO_OP).bool(false).int(error).int(error);
}

export function writeMultiEnd(out: ByteWriter): void {
  out.int(MULTI_NO_OP).bool(true).int(-1);
}

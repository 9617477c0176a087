import type { ByteWriter } from '#base';
import type { Link } from './environment.js';

/** Sends all that `out` holds and empties it. Its buffer is reused, unless the link kept it or a burst outgrew it. */
export function sendAll(out: ByteWriter, link: Link, keptBytesMax: number): void {
  if (out.length === 0) return;
  if (link.send(out.written()) && out.buffer.length <= keptBytesMax) out.length = 0;
  else out.renew();
}

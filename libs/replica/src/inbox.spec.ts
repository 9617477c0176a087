import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ByteReader, ByteWriter } from '#base';
import { Inbox } from './inbox.js';

test('frames come out whole however the stream is cut, though each chunk is overwritten afterwards', () => {
  const frames = fc.array(fc.uint8Array({ maxLength: 60, size: 'max' }).map((bytes) => Buffer.from(bytes)));
  const cuts = fc.array(fc.tuple(fc.integer({ min: 1, max: 90 }), fc.boolean()), { minLength: 1 });
  const reassembles = fc.property(frames, cuts, (sent, cuts) => {
    const stream = sent.reduce((out, frame) => out.bytes(frame), new ByteWriter()).written();
    const [inbox, frame, received] = [new Inbox(), new ByteReader(), []];
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const [size, isStalled] = cuts[turn % cuts.length];
      const chunk = Buffer.from(stream.subarray(at, (at += size)));
      inbox.add(chunk);
      while (!(isStalled && at < stream.length) && inbox.length >= 4 && inbox.peek(frame, inbox.frameLength)) {
        inbox.take(frame.remaining);
        received.push(Buffer.from(frame.rest()));
      }
      inbox.keep();
      chunk.fill(0xee);
    }
    expect(received).toEqual(sent);
  });
  fc.assert(reassembles, { seed: 1, numRuns: 500 });
});

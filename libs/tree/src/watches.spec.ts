import { beforeEach, expect, test } from '@jest/globals';
import { AddWatchMode, ErrorCode, Permission, WatcherType } from '#protocol';
import { type RigClient, TreeRig } from '../../../test/support/tree-rig.js';
import { requests, type WireRequest } from '../../../test/support/wire-requests.js';
import { WATCHED_PATH_CHARS_MAX } from './limits.js';

const { create, setData, getData, getChildren, exists, addWatch } = requests;

const WRITE_ONLY = [{ permissions: Permission.All - Permission.Read, scheme: 'world', id: 'anyone' }];

let rig: TreeRig;
let watcher: RigClient;
let writer: RigClient;

beforeEach(() => {
  rig = new TreeRig();
  [watcher, writer] = [rig.connect(), rig.connect()];
  writer.ok(create('/a'));
});

test.each<[string, WireRequest, string[]]>([
  ['data', getData('/a', true), ['changed /a']],
  ['child', getChildren('/a', true), ['children /a']],
  ['exists, on a missing node', exists('/a/b', true), ['created /a/b']],
  ['data, on a missing node', getData('/a/b', true), []],
  ['persistent', addWatch('/a', AddWatchMode.Persistent), ['children /a', 'changed /a', 'children /a', 'deleted /a']],
  [
    'recursive',
    addWatch('/a', AddWatchMode.Recursive),
    ['created /a/b', 'changed /a', 'changed /a/b', 'deleted /a/b', 'deleted /a'],
  ],
])('a watch of kind %s fires as in ZooKeeper', (_, watch, events) => {
  watcher.send(watch);
  for (const write of [create('/ab'), create('/a/b'), setData('/a', ''), setData('/a/b', '')]) writer.ok(write);
  for (const path of ['/a/b', '/a']) writer.ok(requests.delete(path));
  expect(watcher.takeEvents()).toEqual(events);
});

test('all kinds at once give one frame an event, with the zxid of the write, and one-shot kinds are used up', () => {
  for (const watch of [
    getData('/a', true),
    getChildren('/a', true),
    addWatch('/a', 0),
    addWatch('/a', 1),
    addWatch('/', 1),
  ])
    watcher.ok(watch);
  writer.ok(requests.delete('/a'));
  expect(watcher.events).toEqual([{ type: 2, state: 3, path: '/a', zxid: rig.tree.zxid }]);
  expect(rig.tree.counts.watches).toBe(3);
});

test('removing one kind or one connection leaves the others', () => {
  const third = rig.connect();
  for (const client of [watcher, writer, third]) client.ok(getData('/a', true));
  watcher.ok(addWatch('/a', AddWatchMode.Persistent));
  watcher.ok(requests.removeWatches('/a', WatcherType.Persistent));
  expect(watcher.error(requests.checkWatches('/a', WatcherType.Persistent))).toBe(ErrorCode.NoWatcher);
  rig.tree.dropWatches(writer);
  expect([...rig.tree.dataWatches()]).toEqual([['/a', [watcher, third]]]);
  writer.ok(setData('/a', ''));
  expect([watcher, writer, third].map(({ events }) => events.length)).toEqual([1, 0, 1]);
  expect(rig.tree.counts.watches).toBe(0);
});

test('a connection that is dropped while it is being told does not disturb the others', () => {
  for (const client of [watcher, writer])
    for (const path of ['/', '/a']) client.ok(addWatch(path, AddWatchMode.Recursive));
  watcher.notify = () => rig.tree.dropWatches(watcher);
  writer.ok(create('/a/b'));
  expect([writer.takeEvents(), rig.tree.counts.watches]).toEqual([['created /a/b'], 2]);
});

test('catch-up fires what was missed and sets the rest', () => {
  writer.ok(create('/same'));
  const seen = rig.tree.zxid;
  for (const write of [setData('/a', ''), create('/a/b'), create('/secret', '', { acl: WRITE_ONLY })]) writer.ok(write);
  const lists = { data: ['/a', '/gone', '/same'], exist: ['/a/b', '/secret', '/later'], child: ['/a', '/same'] };
  watcher.ok(requests.setWatches(seen, lists));
  expect(watcher.takeEvents()).toEqual(['changed /a', 'deleted /gone', 'created /a/b', 'children /a']);
  for (const write of [setData('/a', ''), create('/later'), create('/same/b'), setData('/same', '')]) writer.ok(write);
  expect(watcher.takeEvents()).toEqual(['created /later', 'children /same', 'changed /same']);
});

test('an event about a node that the watcher may not read is withheld, and still uses the watch up', () => {
  watcher.ok(getData('/a', true));
  writer.ok(requests.setAcl('/a', WRITE_ONLY));
  writer.ok(setData('/a', ''));
  expect([watcher.events, rig.tree.counts.watches]).toEqual([[], 0]);
});

test('a connection past its share of watches is refused new ones, and keeps the old', () => {
  const long = (index: number) => `/${index}`.padEnd(WATCHED_PATH_CHARS_MAX / 128, 'x');
  for (let index = 0; index < 128; index++) watcher.send(exists(long(index), true));
  expect(watcher.error(getData('/a', true))).toBe(ErrorCode.QuotaExceeded);
  expect(watcher.error(addWatch(long(0), AddWatchMode.Persistent))).toBe(ErrorCode.Ok);
  expect(writer.error(getData('/a', true))).toBe(ErrorCode.Ok);
  watcher.ok(requests.removeWatches(long(0), WatcherType.Any));
  expect(watcher.error(getData('/a', true))).toBe(ErrorCode.Ok);
});

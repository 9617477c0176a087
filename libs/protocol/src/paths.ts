export const CONFIG_PATH = '/zookeeper/config';

const SLASH = 0x2f;
const DOT = 0x2e;

/** Why `path` cannot name a znode, or null if it can. */
export function pathProblem(path: string): string | null {
  if (path.charCodeAt(0) !== SLASH) return 'a path must start with /';
  if (path.length === 1) return null;
  let start = 1;
  for (let at = 1; at <= path.length; at++) {
    const code = at < path.length ? path.charCodeAt(at) : SLASH;
    if (code === SLASH) {
      if (at === start) return at === path.length ? 'a path must not end with /' : 'a path must not hold an empty name';
      if (at - start <= 2 && path.charCodeAt(start) === DOT && path.charCodeAt(at - 1) === DOT) {
        return 'a path must not hold . or .. as a name';
      }
      start = at + 1;
    } else if (code < 0x20 || (code >= 0x7f && isReserved(code))) {
      return `a path must not hold the character U+${path.codePointAt(at)!.toString(16).toUpperCase().padStart(4, '0')}`;
    }
  }
  return null;
}

/** Controls, surrogates (so all beyond the Basic Multilingual Plane), private use and specials. */
const isReserved = (code: number): boolean => code <= 0x9f || (code >= 0xd800 && code <= 0xf8ff) || code >= 0xfff0;

/** The parent of a path that holds a slash. */
export function parentOf(path: string): string {
  const slash = path.lastIndexOf('/');
  return slash === 0 ? '/' : path.slice(0, slash);
}

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const childOf = (parent: string, name: string): string => (parent === '/' ? `/${name}` : `${parent}/${name}`);

/** Whether `path` is `root` or lies below it, by whole segments. */
export function isWithin(path: string, root: string): boolean {
  return (
    path.startsWith(root) && (path.length === root.length || root === '/' || path.charCodeAt(root.length) === SLASH)
  );
}

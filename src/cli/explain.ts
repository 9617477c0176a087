import { inspect } from 'node:util';

type SystemError = NodeJS.ErrnoException & { address?: string; port?: number; hostname?: string };

const BUGS = new Set(['TypeError', 'RangeError', 'ReferenceError', 'SyntaxError', 'InvariantViolation']);

function explainSystemError({ code, syscall, address, port, hostname, path }: SystemError): string | null {
  if (syscall === 'getaddrinfo') return `Cannot listen on ${hostname}: the name does not resolve. Use an IP address.`;
  if (syscall === 'listen' || syscall === 'bind') {
    const failure = `Cannot listen on port ${port} of ${address}`;
    const keys = 'clientPort, secureClientPort, httpPort, dnsPort or the server line';
    if (code === 'EADDRINUSE') return `${failure}: it is in use. Stop what holds it, or change it in ${keys}.`;
    if (code === 'EACCES') return `${failure}: permission denied. Choose a port above 1023 in ${keys}.`;
    if (code === 'EADDRNOTAVAIL') return `${failure}: this machine has no such address. Set one that it has.`;
  }
  if (path === undefined) return null;
  if (code === 'EACCES' || code === 'EPERM') return `Cannot use ${path}: permission denied. Give this user access.`;
  if (code === 'EROFS') return `Cannot write ${path}: the file system is read-only. Choose another folder.`;
  if (code === 'ENOSPC') return `Cannot write ${path}: the disk is full. Free some space.`;
  return null;
}

/** One line for what an operator can fix, and the stack for a bug. */
export function explain(error: unknown): string {
  if (!(error instanceof Error) || BUGS.has(error.name)) return inspect(error);
  return explainSystemError(error) ?? error.message;
}

import type { X509Certificate } from 'node:crypto';

/**
 * The subject as Java's `X500Principal` names it, which is what x509 ACLs hold. Node gives the same parts with the
 * same escapes, one a line and in the opposite order.
 */
export function rfc2253Subject({ subject = '' }: Partial<Pick<X509Certificate, 'subject'>>): string {
  return subject
    .split('\n')
    .reverse()
    .map((part) => part.split(' + ').map(javaAttribute).join('+'))
    .join(',');
}

/** RFC 2253 has no keyword for an e-mail address, so it stands as its number with the DER value in hex. */
function javaAttribute(attribute: string): string {
  const address = /^emailAddress=(.{1,127})$/.exec(attribute)?.[1];
  if (address === undefined) return attribute.replace(/^street=/, 'STREET=');
  const value = Buffer.from(address.replace(/\\(.)/g, '$1'));
  return `1.2.840.113549.1.9.1=#${Buffer.concat([Buffer.of(0x16, value.length), value]).toString('hex')}`;
}

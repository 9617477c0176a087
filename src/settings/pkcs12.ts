import forge from 'node-forge';

const { asn1, pem, pkcs12, pki } = forge;

const encode = (type: string, value: forge.asn1.Asn1): string =>
  pem.encode({ type, body: asn1.toDer(value).getBytes() });

/**
 * Node's own `pfx` option will not do: it refuses a trust store, which has no key, and the ciphers of Java 8, and it
 * trusts every authority in a key store's chain.
 */
export function pkcs12ToPem(bytes: Buffer, password: string): string {
  const store = pkcs12.pkcs12FromAsn1(asn1.fromDer(bytes.toString('latin1')), password);
  const bags = store.safeContents.flatMap(({ safeBags }) => safeBags);
  // Forge decodes only RSA, and leaves other keys and certificates in `asn1`.
  const blocks = bags.map((bag) => {
    if (bag.type === pki.oids['certBag'])
      return encode('CERTIFICATE', bag.cert ? pki.certificateToAsn1(bag.cert) : bag.asn1);
    return bag.key ? pki.privateKeyToPem(bag.key) : encode('PRIVATE KEY', bag.asn1);
  });
  return blocks.join('');
}

import { createHash } from 'node:crypto';
import forge from 'node-forge';
import { ByteReader } from '#base';

const PRIVATE_KEY_ENTRY = 1;
const SHA1_BYTES = 20;
/** Java mixes this into the digest that ends the file. */
const WHITENER = 'Mighty Aphrodite';

const sha1 = (...parts: Buffer[]): Buffer => createHash('sha1').update(Buffer.concat(parts)).digest();

const encode = (type: string, der: Buffer): string => forge.pem.encode({ type, body: der.toString('latin1') });

const skipName = (input: ByteReader): number => input.skip(input.buffer.readUInt16BE(input.skip(2)));

function readCertificate(input: ByteReader): string {
  skipName(input);
  return encode('CERTIFICATE', input.bytes()!);
}

/** JKS's own cipher: a salt, the key XORed with a chain of hashes, and a hash of the key. */
function decryptKey(protectedKey: Buffer, password: Buffer): string {
  const [, octets] = forge.asn1.fromDer(protectedKey.toString('latin1')).value as forge.asn1.Asn1[];
  const bytes = Buffer.from(octets!.value as string, 'latin1');
  const key = bytes.subarray(SHA1_BYTES, -SHA1_BYTES);
  let mask: Buffer = bytes.subarray(0, SHA1_BYTES);
  for (let at = 0; at < key.length; at++) {
    if (at % SHA1_BYTES === 0) mask = sha1(password, mask);
    key[at]! ^= mask[at % SHA1_BYTES]!;
  }
  if (!sha1(password, key).equals(bytes.subarray(-SHA1_BYTES))) throw new Error('its key has another password');
  return encode('PRIVATE KEY', key);
}

/** Reads Java's older key store format, which ZooKeeper's own guide has people make. */
export function jksToPem(bytes: Buffer, passwordText: string): string {
  const password = Buffer.from(passwordText, 'utf16le').swap16();
  const content = bytes.subarray(0, -SHA1_BYTES);
  if (!sha1(password, Buffer.from(WHITENER), content).equals(bytes.subarray(-SHA1_BYTES))) {
    throw new Error('the password is wrong, or the file is damaged');
  }
  const input = new ByteReader(content, 8);
  let pem = '';
  for (let entries = input.int(); entries > 0; entries--) {
    const hasKey = input.int() === PRIVATE_KEY_ENTRY;
    skipName(input);
    input.long();
    if (hasKey) pem += decryptKey(input.bytes()!, password);
    for (let certificates = hasKey ? input.int() : 1; certificates > 0; certificates--) pem += readCertificate(input);
  }
  return pem;
}

import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import forge from 'node-forge';

const { asn1, md, pkcs12, pki } = forge;
const DAY_MS = 86_400_000;

/** A key and its certificate, in PEM and as files. */
export interface Identity {
  key: string;
  cert: string;
  keyFile: string;
  certFile: string;
  /** Key and certificate in one file, as `ssl.keyStore.location` takes them. */
  storeFile: string;
}

/** A certificate authority that writes what it issues into a folder. */
export class Authority {
  readonly cert: string;
  readonly certFile: string;
  private readonly own: Identity;

  constructor(
    private readonly folder: string,
    name = 'authority',
  ) {
    this.own = this.create(name, [{ name: 'basicConstraints', cA: true }]);
    ({ cert: this.cert, certFile: this.certFile } = this.own);
  }

  /** The subject is `CN=<name>`. */
  issue(name: string, hosts = ['127.0.0.1', 'localhost']): Identity {
    const altNames = hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }));
    return this.create(name, [{ name: 'subjectAltName', altNames }], this.own);
  }

  /** Writes an identity with its chain, or else this authority alone as a trust store. */
  writePkcs12(name: string, password: string, identity?: Identity): string {
    const key = identity ? pki.privateKeyFromPem(identity.key) : null;
    const chain = [...(identity ? [identity.cert] : []), this.cert].map((cert) => pki.certificateFromPem(cert));
    const store = pkcs12.toPkcs12Asn1(key, chain, password, { algorithm: 'aes256' });
    return this.write(`${name}.p12`, Buffer.from(asn1.toDer(store).getBytes(), 'latin1'));
  }

  private create(name: string, extensions: object[], issuer?: Identity): Identity {
    const { privateKey, publicKey } = generateKeyPairSync('rsa', {
      modulusLength: 2048,
      privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
      publicKeyEncoding: { type: 'spki', format: 'pem' },
    });
    const certificate = pki.createCertificate();
    certificate.publicKey = pki.publicKeyFromPem(publicKey);
    certificate.serialNumber = `01${randomBytes(8).toString('hex')}`;
    certificate.validity.notBefore = new Date(Date.now() - DAY_MS);
    certificate.validity.notAfter = new Date(Date.now() + DAY_MS);
    certificate.setSubject([{ name: 'commonName', value: name }]);
    certificate.setIssuer((issuer ? pki.certificateFromPem(issuer.cert) : certificate).subject.attributes);
    certificate.setExtensions(extensions);
    certificate.sign(pki.privateKeyFromPem(issuer?.key ?? privateKey), md.sha256.create());
    const cert = pki.certificateToPem(certificate);
    return {
      key: privateKey,
      cert,
      keyFile: this.write(`${name}.key`, privateKey),
      certFile: this.write(`${name}.crt`, cert),
      storeFile: this.write(`${name}.pem`, privateKey + cert),
    };
  }

  private write(name: string, content: string | Buffer): string {
    const file = join(this.folder, name);
    writeFileSync(file, content);
    return file;
  }
}

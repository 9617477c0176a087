import { expect, test } from '@jest/globals';
import { execFileSync, execSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readKeyStore, readTrustStore } from '../../src/settings/key-store.js';
import { scratchFolder } from '../support/scratch.js';

const PASSWORD = 'store-password';
const folder = scratchFolder();

const keytool = (args: string) =>
  execFileSync('keytool', [...args.split(' '), '-storepass', PASSWORD, '-noprompt'], { cwd: folder, stdio: 'pipe' });

const store = (file: string) => ({
  name: 'ssl.keyStore',
  location: join(folder, file),
  password: PASSWORD,
  passwordPath: undefined,
  type: undefined,
});

test.each([
  ['rsa', '-keyalg RSA', ''],
  ['ec', '-keyalg EC', ''],
  ['java8', '-keyalg RSA', ' -J-Dkeystore.pkcs12.legacy'],
])("keytool's %s key store and trust store are read", async (name, algorithm, options) => {
  keytool(`-genkeypair -alias ${name} ${algorithm} -dname CN=${name} -keystore ${name}.p12${options}`);
  keytool(`-exportcert -alias ${name} -keystore ${name}.p12 -file ${name}.der`);
  keytool(`-importcert -alias ${name} -file ${name}.der -keystore ${name}-trust.jks${options}`);
  const exported = new X509Certificate(readFileSync(join(folder, `${name}.der`)));

  const { key, cert } = await readKeyStore(store(`${name}.p12`));
  expect(cert).toBe(`${exported}`);
  expect(exported.checkPrivateKey(createPrivateKey(key))).toBe(true);
  expect(await readTrustStore(store(`${name}-trust.jks`))).toEqual([`${exported}`]);
});

test('a JKS file is refused with a command that converts it', async () => {
  keytool(`-genkeypair -alias old -keyalg EC -dname CN=old -keystore old.jks -storetype JKS -keypass ${PASSWORD}`);
  const { message } = await readKeyStore(store('old.jks')).catch((error) => error);
  const command = /keytool .*/.exec(message)![0];
  execSync(`${command} -srcstorepass ${PASSWORD} -deststorepass ${PASSWORD}`, { stdio: 'pipe' });
  expect(new X509Certificate((await readKeyStore(store('old.p12'))).cert).subject).toBe('CN=old');
});

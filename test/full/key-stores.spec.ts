import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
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
  ['jks', `-keyalg EC -keypass ${PASSWORD}`, ' -storetype JKS'],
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

test('a JKS file with a wrong password is refused', async () => {
  const wrong = { ...store('jks-trust.jks'), password: 'another' };
  await expect(readTrustStore(wrong)).rejects.toThrow('the password is wrong');
});

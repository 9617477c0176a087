import { expect, test } from '@jest/globals';
import { parseJaasUsers } from './jaas.js';

const DIGEST = 'org.apache.zookeeper.server.auth.DigestLoginModule required';
const usersOf = (content: string) => Object.fromEntries(parseJaasUsers(content, 'jaas.conf', 'Server')!);

test('users come from the Server section alone, through comments and escapes', () => {
  const content = String.raw`/* user_old="gone" */
    Client { ${DIGEST} username="orders" user_other="x"; };
    Server {
      ${DIGEST} // user_disabled="x"
        user_orders = "a;b}//c"
        user_billing-2=plain debug=true
        "user_with space"="q\"\\\101é";
    };`;
  const users = { orders: 'a;b}//c', 'billing-2': 'plain', 'with space': 'q"\\Aé' };
  expect(usersOf(content)).toEqual(users);
  expect(usersOf(content.replaceAll('\n', '\r\n'))).toEqual(users);
});

test.each([
  [`Server {\n${DIGEST}\nuser_a="hidden"\n};`, /line 4: expected an option or ";"/],
  [`Server {\n${DIGEST} user_a=“hidden”; };`, /line 2: expected a value in straight quotes/],
  [`Server { ${DIGEST} user_a="hidden; };`, /expected a value/],
  [`# users\nServer { ${DIGEST}; };`, /line 1: a comment starts with \/\//],
  [`Server { ${DIGEST} user_a="\${hidden}"; };`, /system property/],
  ['Server { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true; };', /Kerberos/],
  ['Server { com.example.LdapLoginModule required; };', /cannot load/],
])('%j is refused with the cause and without the password', (content, message) => {
  expect(() => usersOf(content)).toThrow(message);
  expect(() => usersOf(content)).not.toThrow(/hidden/);
});

// Preloaded into a member, it resolves names under .test from the JSON file TEST_HOSTS, which a test changes at will.
const dns = process.getBuiltinModule('node:dns');
const { readFileSync } = process.getBuiltinModule('node:fs');

function addressOf(hostname) {
  if (!hostname.endsWith('.test')) return hostname;
  const address = JSON.parse(readFileSync(process.env.TEST_HOSTS, 'utf8'))[hostname];
  if (address) return address;
  const details = { code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname };
  throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), details);
}

const { lookup } = dns;
const lookupPromise = dns.promises.lookup;
dns.promises.lookup = async (hostname, options) => lookupPromise(addressOf(hostname), options);
dns.lookup = (hostname, ...rest) => {
  try {
    return lookup(addressOf(hostname), ...rest);
  } catch (error) {
    process.nextTick(rest.at(-1), error);
  }
};
process.getBuiltinModule('node:module').syncBuiltinESMExports();

// A Node service against the HTTP API: it registers, answers with its id, and at /call/<service> calls a service that
// it has discovered. It ends with its input.
import { once } from 'node:events';
import { createServer } from 'node:http';

const [zabra, id] = process.argv.slice(2);
const headers = { authorization: `Bearer ${process.env.ZABRA_TOKEN}` };

async function registry(path, options) {
  const response = await fetch(`${zabra}/v1/services/default/${path}`, { headers, ...options });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function call(service) {
  const [instance] = (await registry(service)).instances;
  return instance ? (await fetch(`http://${instance.address}:${instance.port}/`)).text() : 'nobody';
}

const server = createServer(async ({ url }, response) => {
  response.end(url.startsWith('/call/') ? await call(url.slice('/call/'.length)) : id);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const { address, port } = server.address();
const body = JSON.stringify({ address, port, zone: 'east', metadata: { team: '仓库' } });
const register = () => registry(`stock/${id}`, { method: 'PUT', body });
await register();
setInterval(register, 3000);
console.log(`listening on ${port}`);

await once(process.stdin.resume(), 'end');
await registry(`stock/${id}`, { method: 'DELETE' });
process.exit();

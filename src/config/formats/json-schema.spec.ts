import { expect, test } from '@jest/globals';
import { checkSchema } from './schema-task.js';

const check =
  (schema: unknown, format?: any, text = '', secret = false) =>
  () =>
    checkSchema({
      key: 'k',
      schema: Buffer.from(typeof schema === 'string' ? schema : JSON.stringify(schema)),
      contents: format ? [{ key: 'k', format, value: Buffer.from(text), secret }] : [],
    });

const PORT = {
  type: 'object',
  required: ['port'],
  properties: { port: { type: 'integer', maximum: 65535 }, host: { format: 'ipv4' } },
  additionalProperties: false,
};

test.each([
  ['json', '{"port": 80}', '{"port": "80"}', '/port must be integer'],
  [
    'yaml',
    'port: 80\n---\n',
    'port: 80\n---\nport: 70000',
    'Document 2 of "k" does not fit the schema: /port must be <=',
  ],
  ['yaml', 'port: 80', '# nothing', 'it must be object'],
  ['toml', 'port = 80', 'port = 80\nhost = "nowhere"', '/host must match format "ipv4"'],
  ['properties', 'port=80', 'port=eighty', '/port must be integer'],
  ['json', '{"port": 80}', '{"port": 80, "__proto__": 1}', 'additional properties: "__proto__"'],
])('a schema checks %s', (format, good, bad, fault) => {
  check(PORT, format, good)();
  expect(check(PORT, format, bad)).toThrow(fault);
});

test('text is read as the type that the schema wants, and no format escapes it', () => {
  check({ type: 'integer', minimum: 1 }, 'text', '8080')();
  expect(check({ type: 'integer', minimum: 1 }, 'text', '0')).toThrow('must be >= 1');
  expect(check(PORT, 'text', '{"port": 80}')).toThrow('must be object');
  expect(check(PORT, 'binary', '{"port": 80}')).toThrow('binary');
  expect(check({ required: ['constructor'] }, 'json', '{}')).toThrow('required');
});

test("a secret's faults are placed in the schema", () => {
  const schema = { properties: { users: { additionalProperties: { type: 'integer' } } }, additionalProperties: false };
  const failing = check(schema, 'yaml', 'users: {hunter2: x}\nhunter3: 1', true);
  expect(failing).toThrow('#/properties/users/additionalProperties/type must be integer');
  expect(failing).not.toThrow('hunter');
});

test('$schema chooses the dialect, and references within the schema work', () => {
  const list = { definitions: { port: { type: 'integer' } }, items: [{ $ref: '#/definitions/port' }] };
  expect(check({ $schema: 'http://json-schema.org/draft-07/schema#', ...list }, 'json', '["a"]')).toThrow('/0 must be');
  expect(check({ prefixItems: [{ type: 'integer' }] }, 'json', '["a"]')).toThrow('/0 must be');
});

test.each([
  ['{"type": }', 'line 1, column 10'],
  [[], 'must be an object'],
  [{ type: 'whole' }, 'cannot be used'],
  [{ pattern: '(' }, 'cannot be used'],
  [{ $ref: 'https://schemas.invalid/port.json' }, 'nothing is fetched'],
  [{ $schema: 'http://json-schema.org/draft-04/schema#' }, '$schema must be one of'],
  [{ $async: true, type: 'integer' }, '$async'],
])('the schema %j is refused', (schema, cause) => expect(check(schema)).toThrow(cause));

test('a schema that only refers to itself refuses the value', () => {
  expect(check({ allOf: [{ $ref: '#' }] }, 'json', '1')).toThrow('without end');
});

import { hash } from 'node:crypto';
import { Ajv, MissingRefError, type AnySchema, type ErrorObject, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { LRUCache } from 'lru-cache';
import { Problem } from '../../core/problem.js';
import { readDocuments, type Content } from './documents.js';
import { parseJson } from './json.js';
import { Numeral, type Value } from './value.js';

const DEFAULT_DIALECT = 'https://json-schema.org/draft/2020-12/schema';
const DIALECTS = new Map([
  [DEFAULT_DIALECT, Ajv2020],
  ['https://json-schema.org/draft/2019-09/schema', Ajv2019],
  ['http://json-schema.org/draft-07/schema', Ajv],
]);

const FAULTS_SHOWN_MAX = 10;
const FAULT_CHARS_MAX = 300;

const compiled = new LRUCache<string, ValidateFunction>({ max: 256 });

function plainOf(value: Value): unknown {
  if (value instanceof Numeral) return Number(value.text);
  if (Array.isArray(value)) return value.map(plainOf);
  return value instanceof Map
    ? Object.fromEntries(Array.from(value, ([name, member]) => [name, plainOf(member)]))
    : value;
}

function compile(key: string, bytes: Buffer, coerceTypes: boolean): ValidateFunction {
  const refusal = (reason: string): Problem =>
    new Problem('unprocessable', `The schema for "${key}" cannot be used: ${reason}`, { key });
  const schema = readDocuments({ key: `${key} (schema)`, format: 'json', value: bytes }, parseJson)[0]!;
  if (!(schema instanceof Map) && typeof schema !== 'boolean') throw refusal('it must be an object');
  const stated = schema instanceof Map ? (schema.get('$schema') ?? DEFAULT_DIALECT) : DEFAULT_DIALECT;
  const Dialect = typeof stated === 'string' && DIALECTS.get(stated.replace(/#$/, ''));
  if (!Dialect) throw refusal(`$schema must be one of ${[...DIALECTS.keys()].join(', ')}`);
  // An instance of its own, so that no schema can refer to another key's by its $id.
  const ajv = new Dialect({ strict: false, logger: false, allErrors: true, ownProperties: true, coerceTypes });
  formats.default(ajv);
  let validate: ValidateFunction;
  try {
    validate = ajv.compile(plainOf(schema) as AnySchema);
  } catch (error) {
    if (!(error instanceof MissingRefError)) throw refusal((error as Error).message.slice(0, FAULT_CHARS_MAX));
    throw refusal(`$ref "${error.missingRef}" is not within the schema, and nothing is fetched`);
  }
  if ('$async' in validate) throw refusal('$async is no keyword of JSON Schema');
  return validate;
}

/** Throws `unprocessable` if the bytes are no usable schema. */
export function validatorOf(key: string, schema: Buffer, coerceTypes = false): ValidateFunction {
  const id = `${hash('sha256', schema)} ${coerceTypes}`;
  const validate = compiled.get(id) ?? compile(key, schema, coerceTypes);
  compiled.set(id, validate);
  return validate;
}

/** A secret's own names are part of its value, so its faults are placed in the schema. */
function faultOf({ instancePath, schemaPath, message, params }: ErrorObject, secret = false): Fault {
  const named: unknown =
    params.allowedValues ?? (secret ? undefined : (params.additionalProperty ?? params.unevaluatedProperty));
  return {
    path: (secret ? schemaPath : instancePath).slice(0, FAULT_CHARS_MAX),
    message: `${message}${named === undefined ? '' : `: ${JSON.stringify(named)}`}`.slice(0, FAULT_CHARS_MAX),
  };
}

interface Fault {
  readonly path: string;
  readonly message: string;
}

function faultsOf(validate: ValidateFunction, document: Value, secret: boolean | undefined): Fault[] {
  try {
    if (validate(plainOf(document))) return [];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return [{ path: '', message: 'cannot be checked, because the schema refers to itself without end' }];
  }
  return validate.errors!.slice(0, FAULTS_SHOWN_MAX).map((error) => faultOf(error, secret));
}

/** Each document must pass. An empty one beside others, as after a last `---`, does not count. */
export function requireSchemaFit({ key, format, secret }: Content, documents: Value[], schema: Buffer): void {
  // These formats have only text, so "8080" must do as an integer.
  const validate = validatorOf(key, schema, format === 'text' || format === 'properties');
  const isEmpty = (document: Value): boolean =>
    document === null || (format === 'properties' && document instanceof Map && document.size === 0);
  const allEmpty = documents.every(isEmpty);
  for (const [index, document] of documents.entries()) {
    const errors = allEmpty || !isEmpty(document) ? faultsOf(validate, document, secret) : [];
    if (errors.length === 0) continue;
    const subject = documents.length > 1 ? `Document ${index + 1} of "${key}"` : `"${key}"`;
    const faults = errors.map(({ path, message }) => `${path || 'it'} ${message}`).join('; ');
    throw new Problem('unprocessable', `${subject} does not fit the schema: ${faults}`, { key, errors });
  }
}

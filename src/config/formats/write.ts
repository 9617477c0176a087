import { escapeKey, escapeValue } from 'properties-file/escape';
import { stringify, type ScalarTag } from 'yaml';
import { joinName } from './names.js';
import { isScalar, Numeral, textOf, type Scalar, type Value } from './value.js';

const NUMERAL: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof Numeral,
  resolve: (text) => new Numeral(text),
  stringify: ({ value }) => (value as Numeral).text,
};

/** Text such as `no` is quoted, so that a YAML 1.1 reader, as Spring's is, gets the same values. */
export const toYaml = (value: Value): string =>
  stringify(value, { customTags: [NUMERAL], compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 });

/** In ASCII, which Java reads the same from a stream and from a reader. */
export const toProperties = (properties: ReadonlyMap<string, Scalar>): string =>
  Array.from(properties, ([name, value]) => `${escapeKey(name, true)}: ${escapeValue(textOf(value), true)}\n`).join('');

/** Names each scalar as Spring does, such as `db.hosts[0]`. An empty list is empty text. */
export function flatten(root: Value): Map<string, Scalar> {
  const flat = new Map<string, Scalar>();
  const add = (name: string | undefined, value: Value): void => {
    if (isScalar(value)) flat.set(name ?? '', value);
    else if (Array.isArray(value) && value.length === 0) flat.set(name ?? '', '');
    else for (const [step, member] of value.entries()) add(joinName(name, step), member);
  };
  add(undefined, root);
  return flat;
}

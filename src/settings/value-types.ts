import { resolve } from 'node:path';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';

// Every value arrives as text. A message completes the sentence "<key> ...".

const INT32_MAX = 2 ** 31 - 1;

export const text = z.string().min(1, 'is empty');

export const integer = (min: number, max = INT32_MAX): z.ZodType<number, string> => {
  const message = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^[+-]?\d+$/, message)
    .transform(Number)
    .refine((value) => value >= min && value <= max, message);
};

export const port = integer(1, 65535);

/** Java reads `jute.maxbuffer` with `Integer.decode`, and ZooKeeper's manual gives it in hexadecimal. */
export const byteCount = (min: number, max: number): z.ZodType<number, string> =>
  z
    .string()
    .transform((value) => (/^0x[\da-f]+$/i.test(value) ? String(Number(value)) : value))
    .pipe(integer(min, max));

export const boolean = z.stringbool({
  truthy: ['true', 'yes'],
  falsy: ['false', 'no'],
  error: 'must be true or false',
});

export const oneOf = <const Choice extends string>(...choices: Choice[]): z.ZodType<Choice, string> =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(choices, `must be one of ${choices.join(', ')}`));

export const path = text
  .refine((value) => !value.startsWith('~'), 'starts with ~, which only a shell expands: write the full path')
  .transform((value) => resolve(value));

export const host = text
  .transform((value) => value.replace(/^\[(.*)\]$/, '$1'))
  .refine((value) => ipaddr.IPv6.isValid(value) || /^[\w.-]+$/.test(value), 'must be a host name or an IP address');

export const list = z.string().transform((value) => value.split(/[\s,]+/).filter(Boolean));

export const dnsLabel = text.toLowerCase().regex(/^[a-z\d-]{1,63}$/, 'must be one DNS label, such as dc1');

// Short enough for any name that is made within it to be legal.
const DOMAIN = /^(?=.{1,200}$)[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63})*$/;

export const domains = list
  .transform((items) => items.map((item) => item.toLowerCase().replace(/^\.|\.$/g, '')))
  .refine(
    (items) => items.length > 0 && items.every((item) => DOMAIN.test(item)),
    'must list domains such as consul or services.example.com',
  );

export const url = (...protocols: string[]): z.ZodType<string, string> =>
  z.url({
    protocol: new RegExp(`^(${protocols.join('|')})$`),
    error: `must be a URL that starts with ${protocols.map((protocol) => `${protocol}://`).join(' or ')}`,
  });

// The strict IPv4 forms, because `10.1/16` and `010.0.0.1` do not mean what they seem to.
const network = z
  .string()
  .transform((value) => (value.includes('/') ? value : `${value}/${value.includes(':') ? 128 : 32}`))
  .refine(
    (value) => ipaddr.IPv4.isValidCIDRFourPartDecimal(value) || ipaddr.IPv6.isValidCIDR(value),
    'must list addresses or CIDR ranges such as 10.0.0.0/8, or be none',
  );

export const networks = list.transform((items) => (items.join() === 'none' ? [] : items)).pipe(z.array(network));

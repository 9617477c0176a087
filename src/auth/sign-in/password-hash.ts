import { randomBytes, randomInt, scryptSync } from 'node:crypto';
import { sameSecret } from '../secrets.js';

interface Cost {
  readonly logN: number;
  readonly r: number;
  readonly p: number;
}

/** 32 MiB, and about a quarter of a second. */
const CHOSEN_PASSWORD_COST: Cost = { logN: 15, r: 8, p: 3 };
/** 116 random bits need no stretching, and creating a cluster need not wait for it. */
const GENERATED_PASSWORD_COST: Cost = { logN: 4, r: 8, p: 1 };

const HASH = /^\$scrypt\$ln=(\d+),r=(\d+),p=(\d+)\$([^$]+)\$/;
/** Without the letters and digits that are easily misread. */
const ALPHABET = 'abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789';

function hashWith(password: string, { logN, r, p }: Cost, salt = randomBytes(16).toString('base64url')): string {
  // Keyboards differ in how they compose accented letters.
  const key = scryptSync(password.normalize('NFKC'), salt, 32, { N: 2 ** logN, r, p, maxmem: 2 ** 27 });
  return `$scrypt$ln=${logN},r=${r},p=${p}$${salt}$${key.toString('base64url')}`;
}

export function generatePassword(): { password: string; passwordHash: string } {
  const password = Array.from({ length: 20 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return { password, passwordHash: hashWith(password, GENERATED_PASSWORD_COST) };
}

/** Blocks its thread, as does `verifyPassword`: call them through `PasswordHasher`. */
export const hashPassword = (password: string): string => hashWith(password, CHOSEN_PASSWORD_COST);

/** With no hash to compare it takes just as long, so that the time does not tell which accounts exist. */
export function verifyPassword(password: string, hash: string | null): boolean {
  const [matched, logN, r, p, salt] = HASH.exec(hash ?? '') ?? [];
  const cost = matched ? { logN: Number(logN), r: Number(r), p: Number(p) } : CHOSEN_PASSWORD_COST;
  return sameSecret(hashWith(password, cost, salt), hash ?? '');
}

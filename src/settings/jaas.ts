import { NO_KERBEROS } from './foreign-keys.js';
import { refuseMisdecoded } from './sources.js';
import { StartupError } from './startup-error.js';

interface Token {
  readonly kind: 'word' | 'string' | 'mark';
  readonly text: string;
  readonly line: number;
}

interface LoginModule {
  readonly className: string;
  readonly options: ReadonlyMap<string, string>;
}

const TOKEN =
  /\s+|\/\/.*|\/\*[^]*?\*\/|(?<string>"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*')|(?<word>[\p{L}\p{N}_$.*@-]+)|(?<mark>[^])/gu;

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Follows Java's StreamTokenizer, so that a password is the same as in a Java client's own JAAS file. */
const unquote = (quoted: string): string =>
  quoted
    .slice(1, -1)
    .replace(/\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))/g, (_, octal: string | undefined, other: string) =>
      octal ? String.fromCharCode(parseInt(octal, 8)) : (ESCAPES[other] ?? other),
    );

function tokenize(content: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  for (const match of content.matchAll(TOKEN)) {
    const { string, word, mark } = match.groups ?? {};
    if (string) tokens.push({ kind: 'string', text: unquote(string), line });
    if (word) tokens.push({ kind: 'word', text: word, line });
    if (mark) tokens.push({ kind: 'mark', text: mark, line });
    line += match[0].match(/\r\n?|\n/g)?.length ?? 0;
  }
  return tokens;
}

/** Reads `Section { module flag option="value" ...; ... };`. Messages quote nothing, since it could be a password. */
class JaasParser {
  private at = 0;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly file: string,
  ) {}

  sections(): Map<string, LoginModule[]> {
    const sections = new Map<string, LoginModule[]>();
    while (this.at < this.tokens.length) {
      const name = this.text('a section name');
      if (sections.has(name)) this.fail('one section of each name');
      const modules: LoginModule[] = [];
      this.expect('{');
      while (!this.accept('}')) modules.push(this.module());
      this.expect(';');
      sections.set(name, modules);
    }
    return sections;
  }

  private module(): LoginModule {
    const className = this.text('a login module or "}"');
    const flags = 'required, requisite, sufficient or optional';
    if (!/^(required|requisite|sufficient|optional)$/i.test(this.text(flags))) this.fail(flags);
    const options = new Map<string, string>();
    while (!this.accept(';')) {
      const name = this.text('an option or ";"');
      this.expect('=');
      options.set(name, this.text('a value in straight quotes'));
    }
    return { className, options };
  }

  private text(wanted: string): string {
    const token = this.tokens[this.at];
    if (!token || token.kind === 'mark') this.fail(wanted);
    this.at += 1;
    return token.text;
  }

  private accept(mark: string): boolean {
    const token = this.tokens[this.at];
    const found = token?.kind === 'mark' && token.text === mark;
    if (found) this.at += 1;
    return found;
  }

  private expect(mark: string): void {
    if (!this.accept(mark)) this.fail(`"${mark}"`);
  }

  private fail(wanted: string): never {
    const token = this.tokens[this.at] ?? this.tokens.at(-1);
    const cause = token?.text === '#' ? 'a comment starts with //, not #' : `expected ${wanted}`;
    throw new StartupError(`The JAAS file ${this.file} is not valid at line ${token?.line}: ${cause}.`);
  }
}

/** Passwords by user, from the `user_<name>` options of one section. Null if there is no such section. */
export function parseJaasUsers(content: string, file: string, section: string): Map<string, string> | null {
  const where = `The section ${section} of the JAAS file ${file}`;
  const modules = new JaasParser(tokenize(content), file).sections().get(section);
  if (!modules) return null;
  const users = new Map<string, string>();
  for (const { className, options } of modules) {
    if (className.endsWith('Krb5LoginModule')) throw new StartupError(`${where} ${NO_KERBEROS}.`);
    // ZooKeeper reads the options of Kafka's PlainLoginModule alike, and many deployments name that one.
    if (!/\.(Digest|Plain)LoginModule$/.test(className)) {
      throw new StartupError(`${where} names ${className}, which Zabra cannot load. Use DigestLoginModule.`);
    }
    for (const [name, password] of options) {
      if (!name.startsWith('user_')) continue;
      refuseMisdecoded(name + password, where);
      if (/\$\{.+\}/.test(password)) {
        throw new StartupError(`${where} takes ${name} from a Java system property. Write the password itself.`);
      }
      users.set(name.slice('user_'.length), password);
    }
  }
  return users;
}

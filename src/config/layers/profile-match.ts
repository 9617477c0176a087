const TOKEN = /[()&|!]|[^()&|!\s]+/g;
const TOKENS_MAX = 256;

/** Evaluates one of Spring's profile expressions, such as `prod & !(eu | us)`. Undefined if it is malformed. */
export function matchesProfiles(expression: string, active: readonly string[]): boolean | undefined {
  const tokens: string[] = expression.match(TOKEN) ?? [];
  if (tokens.length > TOKENS_MAX) return undefined;
  let wellFormed = true;
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const operand = (): boolean => {
    if (take('!')) return !operand();
    if (take('(')) {
      const inner = chain();
      wellFormed &&= take(')');
      return inner;
    }
    const name = tokens.shift() ?? ')';
    wellFormed &&= !'&|)'.includes(name);
    return active.includes(name);
  };
  // As in Spring, & and | do not mix without parentheses.
  const chain = (): boolean => {
    const operands = [operand()];
    const operator = tokens[0] === '&' ? '&' : '|';
    while (take(operator)) operands.push(operand());
    return operator === '&' ? operands.every(Boolean) : operands.some(Boolean);
  };
  const matches = chain();
  return wellFormed && tokens.length === 0 ? matches : undefined;
}

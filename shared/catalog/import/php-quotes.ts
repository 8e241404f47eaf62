/**
 * PHP's CSV writer does not double a quote that follows a backslash. Once a file shows that habit, in a place where
 * standard CSV allows no such thing, each of those quotes is doubled.
 */
export async function* withStandardQuotes(chunks: AsyncIterable<string>, delimiter: string): AsyncGenerator<string> {
  const habit = new RegExp(`\\\\" *[^"\\s${delimiter}]`);
  let isPhp = false;
  let held = '';
  for await (const chunk of chunks) {
    const text = held + chunk;
    isPhp ||= habit.test(text);
    // What follows it is in the next chunk.
    held = /\\"?$/.exec(text.slice(-2))?.[0] ?? '';
    const whole = text.slice(0, text.length - held.length);
    yield isPhp ? whole.replaceAll('\\"', '\\""') : whole;
  }
  yield held;
}

// The bundler embeds these files as strings.
declare module '*.lua' {
  const source: string;
  export default source;
}

declare module '*.sql' {
  const source: string;
  export default source;
}

declare module '*.sql?all' {
  const sourcesByName: Record<string, string>;
  export default sourcesByName;
}

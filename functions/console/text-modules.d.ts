// The bundler embeds these files as strings.
declare module '*.html' {
  const source: string;
  export default source;
}

declare module '*.svg' {
  const source: string;
  export default source;
}

declare module '*?bundle' {
  const source: string;
  export default source;
}

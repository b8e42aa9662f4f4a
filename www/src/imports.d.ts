declare module "*.md" {
  const html: string;
  export default html;
}

declare module "*?gzip" {
  const dataUrl: string;
  export default dataUrl;
}

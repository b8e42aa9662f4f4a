/** Offers a file to the reader. */
export function download(name: string, contents: string | Uint8Array, type = "") {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents as BlobPart], { type }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

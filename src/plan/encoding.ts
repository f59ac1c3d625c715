import iconv from "iconv-lite";

export interface Decoded {
  text: string;
  /** Turns edited text into bytes in the file's own encoding, byte order mark included. */
  encode(text: string): Uint8Array;
}

/** Reads UTF-8, UTF-16 or Windows-1252, in such a way that `encode(text)` gives back the very same bytes. */
export function decode(bytes: Uint8Array): Decoded {
  const read = (encoding: string) => iconv.decode(bytes, encoding, { stripBOM: false });
  // Any bytes can be read as UTF-16, but only real UTF-16 then starts with its mark or with ASCII.
  const encoding =
    ["utf16le", "utf16be"].find((each) => /^(?:\ufeff|[\t-~]{2})/.test(read(each))) ??
    ["utf8", "windows1252"].find((each) => iconv.encode(read(each), each).equals(bytes)) ??
    "latin1";
  const text = read(encoding);
  const mark = /^(?:\ufeff|ï»¿)/.exec(text)?.[0] ?? "";
  const oddByte = bytes.subarray(iconv.encode(text, encoding).length);
  return {
    text: text.slice(mark.length),
    encode: (edited) => Buffer.concat([iconv.encode(mark + edited, encoding), oddByte]),
  };
}

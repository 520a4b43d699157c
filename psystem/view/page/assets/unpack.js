// Reads what packing.py wrote.

function unpack(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  const bytes = inflate(packed.subarray(4), new DataView(packed.buffer).getUint32(0, true));

  let offset = bytes.indexOf(10) + 1;
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  const next = (length) => bytes.subarray(offset, (offset += length));
  const numbers = new Float64Array(next(8 * head.numbers).slice().buffer);
  const columns = head.columns.map(([width, length, lag]) =>
    readColumn(next(width * length), width, length, lag),
  );

  const revive = (value) => {
    if (value === null || typeof value !== "object") return value;
    if ("$column" in value) return columns[value.$column];
    if ("$digits" in value) return value.$digits.map(BigInt);
    for (const key of Object.keys(value)) value[key] = revive(value[key]);
    return value;
  };
  const field = (code) =>
    code >= 0 ? code : (~code) in head.vectors ? parseValue(head.vectors[~code]) : numbers[~code];
  return { ...revive(head.content), field };
}

// A field is a number, or an array of them.
function parseValue(written) {
  if (written.startsWith("[")) return written.slice(1, -1).split(", ").map(parseValue);
  return Number(written.replace("inf", "Infinity"));
}

function readColumn(planes, width, length, lag) {
  const column = new Float64Array(length);
  let largest = 0;
  for (let row = 0; row < length; row++) {
    let folded = 0;
    for (let plane = width - 1; plane >= 0; plane--) folded = folded * 256 + planes[plane * length + row];
    const difference = width && planes[row] & 1 ? -(folded + 1) / 2 : folded / 2;
    column[row] = difference + (lag && row >= lag ? column[row - lag] : 0);
    largest = Math.max(largest, Math.abs(column[row]));
  }
  return largest < 2 ** 15 ? new Int16Array(column) : largest < 2 ** 31 ? new Int32Array(column) : column;
}

// Reads a raw DEFLATE stream (RFC 1951). Safari has no DecompressionStream before 16.4.

const ORDER_OF_CODE_LENGTHS = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const END_OF_BLOCK = 256;

// For whichever bits come next: 16 times the symbol whose code they start with, plus that code's length.
function huffmanTable(lengths) {
  const longest = Math.max(...lengths);
  const table = new Uint16Array(1 << longest);
  for (let length = 1, code = 0; length <= longest; length++, code *= 2) {
    for (let symbol = lengths.indexOf(length); symbol >= 0; symbol = lengths.indexOf(length, symbol + 1)) {
      let reversed = 0;
      for (let bit = 0; bit < length; bit++) reversed = 2 * reversed + ((code >> bit) & 1);
      for (let at = reversed; at < table.length; at += 1 << length) table[at] = 16 * symbol + length;
      code++;
    }
  }
  return table;
}

class BitReader {
  constructor(bytes) {
    Object.assign(this, { bytes, position: 0 });
  }

  peek() {
    const { bytes, position } = this;
    const at = position >>> 3;
    if (at > bytes.length) throw new Error("its data is cut short");
    return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16)) >> (position & 7);
  }

  bits(count) {
    const value = this.peek() & ((1 << count) - 1);
    this.position += count;
    return value;
  }

  symbol(table) {
    const entry = table[this.peek() & (table.length - 1)];
    if (!entry) throw new Error("its data has an unknown code");
    this.position += entry & 15;
    return entry >> 4;
  }

  // A length or a distance, from 0: each `1 << shift` symbols in turn are followed by one more bit.
  amount(symbol, shift) {
    const extra = Math.max((symbol >> shift) - 1, 0);
    return ((symbol - (extra << shift)) << extra) + this.bits(extra);
  }

  storedBlock() {
    this.position += -this.position & 7;
    const [length, start] = [this.bits(16), (this.position >>> 3) + 2];
    this.position = 8 * (start + length);
    return this.bytes.subarray(start, start + length);
  }

  // The lengths of a block's codes: for literals and lengths, and for distances.
  codeLengths(areFixed) {
    const times = (count, length) => Array(count).fill(length);
    if (areFixed)
      return [[...times(144, 8), ...times(112, 9), ...times(24, 7), ...times(8, 8)], times(32, 5)];
    const [literals, distances, given] = [this.bits(5) + 257, this.bits(5) + 1, this.bits(4) + 4];
    const ownLengths = times(19, 0);
    for (const symbol of ORDER_OF_CODE_LENGTHS.slice(0, given)) ownLengths[symbol] = this.bits(3);
    const [table, lengths] = [huffmanTable(ownLengths), []];
    while (lengths.length < literals + distances) {
      const symbol = this.symbol(table);
      if (symbol < 16) lengths.push(symbol);
      else if (symbol === 16) lengths.push(...times(3 + this.bits(2), lengths.at(-1)));
      else lengths.push(...times(symbol === 17 ? 3 + this.bits(3) : 11 + this.bits(7), 0));
    }
    return [lengths.slice(0, literals), lengths.slice(literals)];
  }
}

function inflate(packed, size) {
  const [reader, plain] = [new BitReader(packed), new Uint8Array(size)];
  let written = 0;
  for (let isLast = 0; !isLast;) {
    isLast = reader.bits(1);
    const type = reader.bits(2);
    if (type === 0) {
      const stored = reader.storedBlock();
      plain.set(stored, written);
      written += stored.length;
      continue;
    }
    const [literals, distances] = reader.codeLengths(type === 1).map(huffmanTable);
    for (let symbol; (symbol = reader.symbol(literals)) !== END_OF_BLOCK;) {
      if (symbol < END_OF_BLOCK) plain[written++] = symbol;
      else {
        const end = written + (symbol === 285 ? 258 : 3 + reader.amount(symbol - 257, 2));
        const distance = 1 + reader.amount(reader.symbol(distances), 1);
        for (; written < end; written++) plain[written] = plain[written - distance];
      }
    }
  }
  if (written !== size) throw new Error("its data has the wrong length");
  return plain;
}

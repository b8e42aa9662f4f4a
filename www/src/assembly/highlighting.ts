// Colours for x86-64 assembly. CodeMirror's own mode knows only AT&T's 32-bit registers.

import type { StreamParser } from "@codemirror/language";

const REGISTER =
  /^(%\w+|([re]?([abcd]x|[sd]i|[sbi]p)|[abcd][lh]|([sd]i|[sb]p)l|r\d\d?[bwd]?|[xy]mm\d\d?|[c-gs]s)\b)/i;
const INTEL_WORD = /^((byte|[dq]?word|[xy]mmword)\s+ptr|offset|flat)\b/i;
const PREFIX = /^(rep\w*|lock|notrack)$/i;

interface State {
  inComment: boolean;
  inOperands: boolean;
}

export const assembly: StreamParser<State> = {
  name: "assembly",
  languageData: { commentTokens: { line: "#" } },
  startState: () => ({ inComment: false, inOperands: false }),
  token(stream, state) {
    if (stream.sol() || (!state.inComment && stream.peek() === ";")) state.inOperands = false;
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.eatSpace()) return null;
    if (stream.match(/^(#|\/\/).*/)) return "comment";
    if (!state.inOperands) {
      // A label, which may be a C++ name with its parameters.
      if (stream.match(/^([\w.$]+:(?!:)|"[^"]*":|[^#"%]*[()][^#"%]*:(?=\s*(#|$)))/)) return null;
      if (stream.match(/^[\w.]+/)) {
        state.inOperands = !PREFIX.test(stream.current());
        return stream.current().startsWith(".") ? "typeName" : "keyword";
      }
    }
    if (stream.match(/^("([^"\\]|\\.)*"?|'\\?.'?)/)) return "string";
    if (stream.match(REGISTER)) return "variableName.standard";
    if (stream.match(INTEL_WORD)) return "keyword";
    if (stream.match(/^\$?-?\d[\w.]*/)) return "number";
    if (!stream.match(/^[\w.]+/)) stream.next();
    return null;
  },
};

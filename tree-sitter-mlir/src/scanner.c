// Decides what the grammar cannot with one token of lookahead: whether a token starts an op, a block or an alias
// definition, and whether `{` opens a region. It carries nothing from op to op, so a piece of a file parses as it
// does in the whole.

#include "tree_sitter/alloc.h"
#include "tree_sitter/parser.h"

#include "brackets.h"
#include "starts.h"

typedef struct {
  // Faults let pass whose error is still to come. It counts, since tree-sitter may drop an empty token that
  // leaves the state as it was.
  uint8_t faults;
} Scanner;

// Inside an op, only the bare marker at the margin cuts the chunk short: unsplit files use others as rules.
static bool scan_chunk_separator(TSLexer *lexer, bool between_ops) {
  static const char MARKER[] = "// -----";
  for (const char *c = MARKER; *c; c++) {
    if (!accept(lexer, *c)) return false;
  }
  if (!between_ops && !(is_line_break(lexer->lookahead) && lexer->get_column(lexer) == strlen(MARKER))) return false;
  pass_line(lexer);
  return true;
}

// Whether the innermost bracket, which is open, cannot go on here.
static bool is_cut_short(TSLexer *lexer, const bool *valid) {
  if (lexer->eof(lexer)) return true;
  if (lexer->lookahead == '}') return !valid[CLOSING_BRACE];
  if (lexer->lookahead == '/') return scan_chunk_separator(lexer, false);
  return scan_start(lexer, valid, UNLIKELY);
}

// Produces `token` although the text is wrong, so that the parser stays in the op. Tree-sitter's own recovery would
// often sooner drop the `{` of the region around it. The error follows at the end of the line.
static bool let_pass(Scanner *scanner, TSLexer *lexer, enum Token token) {
  scanner->faults = scanner->faults % UINT8_MAX + 1;
  return produce(lexer, token, true);
}

// Where only the start of an op can come, anything else starts an op whose name is empty.
static bool scan_certain_start(Scanner *scanner, TSLexer *lexer, const bool *valid) {
  if (lexer->eof(lexer) || lexer->lookahead == '}') return false;
  lexer->mark_end(lexer);
  return scan_start(lexer, valid, CERTAIN) || let_pass(scanner, lexer, OP_NAME);
}

static bool scan(Scanner *scanner, TSLexer *lexer, const bool *valid) {
  bool recovering = valid[IN_ERROR_RECOVERY];
  lexer->mark_end(lexer);
  Gap gap = skip_space(lexer);
  int32_t first = lexer->lookahead;
  bool at_end = lexer->eof(lexer);

  if (!recovering) {
    bool lacks_equals = valid[IN_RESULTS] && valid[OP_NAME] && !is_one_of(first, "=,:/");
    if (lacks_equals) return let_pass(scanner, lexer, OP_NAME);

    bool report_is_due = scanner->faults && valid[FAULT] && (gap == LINE_BREAK || at_end || is_one_of(first, "{}/"));
    bool may_be_cut = at_end || first == '/' || (!outside_brackets(valid) && (first == '}' || gap == LINE_BREAK));
    if (valid[UNCLOSED] && may_be_cut && !is_one_of(first, "{<")) {
      if (is_cut_short(lexer, valid)) return let_pass(scanner, lexer, UNCLOSED);
      if (!report_is_due) return false;
    }
    if (report_is_due) {
      scanner->faults = 0;
      return produce(lexer, FAULT, true);
    }
  }

  if (first == '{') return valid[REGION_OPEN] && produce(lexer, REGION_OPEN, scan_region_open(lexer, valid));
  if (first == '/') {
    if (!scan_chunk_separator(lexer, valid[CHUNK_SEPARATOR] && !recovering)) return false;
    lexer->mark_end(lexer);
    return produce(lexer, CHUNK_SEPARATOR, true);
  }

  Odds odds = odds_of_op(valid, gap);
  if (odds == CERTAIN) return !valid[IN_RESULTS] && scan_certain_start(scanner, lexer, valid);
  if (recovering || !valid[OPERATOR]) return scan_start(lexer, valid, odds);
  switch (first) {
  case '<':
    if (gap == NONE) return valid[RAW_ANGLE_LIST] && produce(lexer, RAW_ANGLE_LIST, scan_raw_angle_list(lexer));
    return !valid[AFTER_KEYWORD] && produce(lexer, OPERATOR, scan_less_than(lexer, gap));
  case ')':
  case ']':
    if (!valid[IN_BODY]) return false;
    pass(lexer);
    lexer->mark_end(lexer);
    return let_pass(scanner, lexer, OPERATOR);
  case '"': {
    bool dotted;
    pass(lexer);
    lexer->mark_end(lexer);
    if (!pass_rest_of_string(lexer, &dotted)) return let_pass(scanner, lexer, OPERATOR);
    lexer->mark_end(lexer);
    return odds != NEVER && produce(lexer, GENERIC_OP_NAME, is_generic_op_name(lexer, valid, odds, dotted));
  }
  default:
    return scan_start(lexer, valid, odds);
  }
}

bool tree_sitter_mlir_lens_external_scanner_scan(void *payload, TSLexer *lexer, const bool *valid) {
  return scan(payload, lexer, valid);
}

void *tree_sitter_mlir_lens_external_scanner_create(void) { return ts_calloc(1, sizeof(Scanner)); }

void tree_sitter_mlir_lens_external_scanner_destroy(void *payload) { ts_free(payload); }

unsigned tree_sitter_mlir_lens_external_scanner_serialize(void *payload, char *buffer) {
  const Scanner *scanner = payload;
  buffer[0] = (char)scanner->faults;
  return scanner->faults ? 1 : 0;
}

void tree_sitter_mlir_lens_external_scanner_deserialize(void *payload, const char *buffer, unsigned length) {
  Scanner *scanner = payload;
  scanner->faults = length ? (uint8_t)buffer[0] : 0;
}

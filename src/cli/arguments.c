/* The words of the command line. A flag that is not the program's own is one of the library's
 * options, and the library checks it. */
#include "cli/cli.h"

#include <string.h>
#include <strings.h>

enum { MAX_NAME = 64 };

static spry_type parse_type(const char *name) {
  for (spry_type type = SPRY_F32; type <= SPRY_I32; type++)
    if (strcasecmp(name, spry_type_name(type)) == 0) return type;
  fail(EXIT_BAD_INPUT, "bad value '%s' for --type, which takes f32, f64, c32, c64, i32", name);
}

static const char *output_path(const char *name) {
  return strcmp(name, "-") == 0 ? "/dev/stdout" : name;
}

/* Whether the flag is `own`, which only some commands take. */
static bool is_own(const command *cmd, const char *name, const char *own) {
  if (strcmp(name, own) != 0) return false;
  char word[MAX_NAME + 2];
  snprintf(word, sizeof word, " %s ", own);
  if (strstr(cmd->flags, word) || strstr(this_program.flags, word)) return true;
  fail(EXIT_BAD_INPUT, "%s %s takes no --%s; usage: %s %s %s", this_program.name, cmd->name, name,
       this_program.name, cmd->name, cmd->usage);
}

static bool *switch_named(const command *cmd, const char *name, arguments *args) {
  if (strcmp(name, "json") == 0) return &args->json;
  if (is_own(cmd, name, "summary")) return &args->summary;
  if (is_own(cmd, name, "hierarchy")) return &args->hierarchy;
  if (is_own(cmd, name, "lower")) return &args->lower;
  if (is_own(cmd, name, "upper")) return &args->upper;
  if (is_own(cmd, name, "unit")) return &args->unit;
  return is_own(cmd, name, "all_formats") ? &args->all_formats : NULL;
}

static const char **text_named(const command *cmd, const char *name, arguments *args) {
  if (is_own(cmd, name, "x")) return &args->x;
  if (is_own(cmd, name, "rhs")) return &args->rhs;
  if (is_own(cmd, name, "coordinates")) return &args->coordinates;
  if (is_own(cmd, name, "modes")) return &args->modes;
  if (is_own(cmd, name, "fields")) return &args->fields;
  if (is_own(cmd, name, "schur_matrix")) return &args->schur_matrix;
  if (is_own(cmd, name, "precond_matrix")) return &args->precond_matrix;
  if (is_own(cmd, name, "null_vectors")) return &args->null_vectors;
  if (is_own(cmd, name, "output")) return &args->output;
  if (is_own(cmd, name, "history")) return &args->history;
  if (is_own(cmd, name, "plot")) return &args->plot;
  if (is_own(cmd, name, "partition")) return &args->partition;
  if (is_own(cmd, name, "matrices")) return &args->matrices;
  if (is_own(cmd, name, "cases")) return &args->cases;
  if (is_own(cmd, name, "columns")) return &args->columns;
  return is_own(cmd, name, "order") ? &args->order : NULL;
}

static void set(const command *cmd, const char *name, const char *value, arguments *args) {
  const char **text = text_named(cmd, name, args);
  if (text) {
    const bool is_output = text == &args->output || text == &args->history || text == &args->plot;
    *text = is_output ? output_path(value) : value;
  } else if (strcmp(name, "type") == 0) {
    args->type = parse_type(value);
  } else if (is_own(cmd, name, "op")) {
    if (strlen(value) != 1 || spry_op_from_letter(value[0], &args->op) != SPRY_OK)
      fail(EXIT_BAD_INPUT, "bad value '%s' for --op, which takes n, t, h or c", value);
  } else {
    if (strcmp(name, "profile") == 0) args->profile = strcmp(value, "1") == 0;
    if (strcasecmp(name, "block_size") == 0) args->block_size = value;
    const size_t used = strlen(args->options), room = sizeof args->options - used;
    if ((size_t)snprintf(args->options + used, room, "%s=%s ", name, value) >= room)
      fail(EXIT_BAD_INPUT, "the options are too long");
  }
}

/* Takes --name, --name=value or --name value, and returns how many words that was. */
static int take_flag(const command *cmd, const char *word, const char *next, arguments *args) {
  const char *flag = strcmp(word, "-o") == 0 ? "output" : word + strspn(word, "-");
  const char *equals = strchr(flag, '=');
  char name[MAX_NAME];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(flag, "="), flag);
  for (char *dash; (dash = strchr(name, '-'));) *dash = '_';

  bool *on = switch_named(cmd, name, args);
  if (on) {
    if (equals) fail(EXIT_BAD_INPUT, "--%s takes no value", name);
    *on = true;
    return 1;
  }
  const bool stands_alone = strcmp(name, "profile") == 0 || strcmp(name, "verify") == 0;
  if (stands_alone && !equals && !(next && (strcmp(next, "0") == 0 || strcmp(next, "1") == 0))) {
    set(cmd, name, "1", args);
    return 1;
  }
  if (!equals && !next)
    fail(EXIT_BAD_INPUT, "%s is unknown, or lacks its value; see %s --help", word,
         this_program.name);
  set(cmd, name, equals ? equals + 1 : next, args);
  return equals ? 1 : 2;
}

void parse_arguments(const command *cmd, int count, char **words, arguments *args) {
  *args = (arguments){cmd->name, .operands = words};
  for (int i = 0; i < count;) {
    if (words[i][0] == '-' && words[i][1])
      i += take_flag(cmd, words[i], i + 1 < count ? words[i + 1] : NULL, args);
    else
      words[args->operand_count++] = words[i++];
  }
  if (args->operand_count < cmd->least_operands || args->operand_count > cmd->most_operands)
    fail(EXIT_BAD_INPUT, "usage: %s %s %s", this_program.name, cmd->name, cmd->usage);
  if (cmd->least_operands == 2) args->output = output_path(words[--args->operand_count]);
}

#include "edges.h"

#include "report.h"

#include <stdbool.h>
#include <stdlib.h>

// Bounds the cost of a command. Forgetting an ancestor can only leave an edge that is not needed.
enum { MAX_ANCESTORS = 256 };

static int compare_names(const void *a, const void *b) {
  const lw_command_number left = ((const lw_command_name *)a)->number;
  const lw_command_number right = ((const lw_command_name *)b)->number;
  return (left > right) - (left < right);
}

// The set must be in rising order.
static bool contains(const lw_command_set *set, lw_command_name name) {
  return set->count && bsearch(&name, set->items, set->count, sizeof name, compare_names);
}

static void add_all(lw_command_set *to, const lw_command_set *from) {
  for (size_t k = 0; k < from->count; ++k)
    LW_APPEND(*to, from->items[k]);
}

static void add_frontier(lw_frontier *to, const lw_frontier *from) {
  add_all(&to->commands, &from->commands);
  add_all(&to->behind, &from->behind);
}

// Sorts the set, and leaves out repeats and the members of `except`, which may be null.
static void tidy(lw_command_set *set, const lw_command_set *except) {
  if (set->count > 1)
    qsort(set->items, set->count, sizeof *set->items, compare_names);
  size_t kept = 0;
  for (size_t k = 0; k < set->count; ++k)
    if ((kept == 0 || set->items[kept - 1].number != set->items[k].number) &&
        !(except && contains(except, set->items[k])))
      set->items[kept++] = set->items[k];
  set->count = kept;
}

static lw_frontier *frontier_of(const char *where, const lw_edges *edges, lw_event event) {
  if (event < 1 || (size_t)event > edges->variables.count)
    lw_die("%s: event %d does not belong to this region", where, event);
  return &edges->variables.items[event - 1];
}

const lw_command_set *lw_commands_named_by(const char *where, const lw_edges *edges,
                                           lw_event event) {
  return event == LW_NO_EVENT ? NULL : &frontier_of(where, edges, event)->commands;
}

void lw_add_edges(const char *where, lw_edges *edges, lw_event earlier) {
  if (earlier != LW_NO_EVENT)
    add_frontier(&edges->next, frontier_of(where, edges, earlier));
}

void lw_hold_edges(const char *where, lw_edges *edges, lw_event earlier) {
  if (earlier != LW_NO_EVENT)
    add_frontier(&edges->held, frontier_of(where, edges, earlier));
}

void lw_clear_held_edges(lw_edges *edges) {
  edges->held.commands.count = edges->held.behind.count = 0;
}

const lw_command_set *lw_reduce_wait_list(lw_edges *edges) {
  lw_frontier *next = &edges->next;
  add_frontier(next, &edges->held);
  if (edges->barrier)
    LW_APPEND(next->commands, ((lw_command_name){edges->barrier, LW_NO_EVENT}));
  tidy(&next->behind, NULL);
  tidy(&next->commands, &next->behind);
  return &next->commands;
}

// Keeps `behind` small: at most the latest MAX_ANCESTORS, less those whose event variable has moved
// on to another command.
static void forget_unnamed(const char *where, const lw_edges *edges, lw_command_set *behind) {
  tidy(behind, NULL);
  size_t kept = 0;
  for (size_t k = behind->count > MAX_ANCESTORS ? behind->count - MAX_ANCESTORS : 0;
       k < behind->count; ++k) {
    const lw_command_set *named = lw_commands_named_by(where, edges, behind->items[k].variable);
    if (!named || contains(named, behind->items[k]))
      behind->items[kept++] = behind->items[k];
  }
  behind->count = kept;
}

static void create_if_new(lw_edges *edges, lw_event *variable) {
  if (*variable != LW_NO_EVENT)
    return;
  LW_APPEND(edges->variables, (lw_frontier){0});
  *variable = (lw_event)edges->variables.count;
}

void lw_name_wait_list(const char *where, lw_edges *edges, lw_event *done) {
  create_if_new(edges, done);
  lw_frontier *named = frontier_of(where, edges, *done), *next = &edges->next;
  const lw_frontier spare = *named;
  *named = *next;
  *next = spare;
  next->commands.count = next->behind.count = 0;
  forget_unnamed(where, edges, &named->behind);
}

void lw_name_command(const char *where, lw_edges *edges, lw_event *done, lw_command_number number) {
  lw_frontier *next = &edges->next;
  create_if_new(edges, done);
  add_all(&next->behind, &next->commands);
  next->commands.count = 0;
  LW_APPEND(next->commands, ((lw_command_name){number, *done}));
  lw_name_wait_list(where, edges, done);
}

static void free_frontier(lw_frontier *frontier) {
  free(frontier->commands.items);
  free(frontier->behind.items);
}

void lw_free_edges(lw_edges *edges) {
  for (size_t k = 0; k < edges->variables.count; ++k)
    free_frontier(&edges->variables.items[k]);
  free(edges->variables.items);
  free_frontier(&edges->next);
  free_frontier(&edges->held);
}

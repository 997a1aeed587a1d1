#include "endless.h"

#include "tirx/reflect.h"

#include <string.h>

typedef struct {
    tirx_map polled; /* The variables that may hold what a call has read. */
    int line;
    bool is_found, steers;
    const tirx_node *loop;
} search;

static bool find_polled(const tirx_node *node, void *data)
{
    search *s = data;
    s->is_found |= (node->kind == TIRX_CALL && node->effect == TIRX_CHANGES_STATE) || tirx_map_get(&s->polled, node);
    return !s->is_found;
}

static bool is_polled(search *s, const tirx_node *expr)
{
    s->is_found = false;
    tirx_walk(expr, find_polled, s);
    return s->is_found;
}

static bool mark_tensor(const tirx_node *node, void *data)
{
    search *s = data;
    if (tirx_is_a(node, TIRX_TENSOR_VAR))
        tirx_map_put(&s->polled, node, node);
    return true;
}

static bool follow(const tirx_node *node, void *data)
{
    search *s = data;
    const tirx_bind *bind = tirx_as_bind(node);
    if (bind && !tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) && is_polled(s, bind->value))
        tirx_map_put(&s->polled, bind->var, node);
    if (tirx_as_tensor_store(node) && is_polled(s, node))
        tirx_map_put(&s->polled, tirx_as_tensor_store(node)->dest, node);
    if (tirx_is_op(node, TIRX_OP_PTX))
        tirx_walk(node, mark_tensor, s);
    if (tirx_as_if(node) || tirx_as_while(node))
        s->steers |= is_polled(s, tirx_as_if(node) ? tirx_as_if(node)->condition : tirx_as_while(node)->condition);
    const tirx_for *loop = tirx_as_for(node);
    s->steers |= loop && (is_polled(s, loop->begin) || is_polled(s, loop->end) || is_polled(s, loop->step));
    return true;
}

static bool find_line(const tirx_node *node, void *data)
{
    search *s = data;
    s->is_found |= tirx_span_of(node).line == s->line;
    return !s->is_found;
}

/* The outermost around the line, which has the conditions of all the others. */
static bool find_loop(const tirx_node *node, void *data)
{
    search *s = data;
    if (!s->loop && node->kind == TIRX_WHILE) {
        tirx_walk(node, find_line, s);
        s->loop = s->is_found ? node : NULL;
    }
    return !s->loop;
}

bool is_merely_endless(const subject *kernel, const tirx_finding *finding)
{
    search s = {.line = finding->primary.span.line};
    if (finding->rule != TIRX_RULE_DEADLOCK || !strstr(finding->message, "this spin never ends"))
        return false;
    tirx_walk(kernel->function, find_loop, &s);
    for (size_t known = SIZE_MAX; s.loop && known != s.polled.count;) {
        known = s.polled.count;
        tirx_walk(s.loop, follow, &s);
    }
    tirx_map_free(&s.polled);
    return s.loop && !s.steers;
}

/* The registry of operators: the built-in table, then what extensions add. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

enum { MAX_EXTENSION_OPS = 1024 };

#define INFO(ID, name, min_args, max_args, ROLE) {TIRX_OP_##ID, name, min_args, max_args, .role = TIRX_ROLE_##ROLE},
static const tirx_op_info builtin[] = {TIRX_OPS(INFO) TIRX_LATER_OPS(INFO)};

static const tirx_op_info *extensions[MAX_EXTENSION_OPS];
static size_t extension_count;

const tirx_op_info *tirx_op_builtin(tirx_op_id id)
{
    return &builtin[id - (id > TIRX_OP_OTHER)];
}

const tirx_op_info *tirx_op_at(size_t index)
{
    if (index < TIRX_COUNT(builtin))
        return &builtin[index];
    return index - TIRX_COUNT(builtin) < extension_count ? extensions[index - TIRX_COUNT(builtin)] : NULL;
}

const tirx_op_info *tirx_op_find(const char *name)
{
    for (size_t i = 0; tirx_op_at(i); i++)
        if (strcmp(tirx_op_at(i)->name, name) == 0)
            return tirx_op_at(i);
    return NULL;
}

/* What is wrong with an extension's operator, or NULL. */
static const char *fault_of(const tirx_op_info *info)
{
    bool is_region = info->role == TIRX_ROLE_REGION, is_access = info->role == TIRX_ROLE_ACCESS;
    if (!is_region && !is_access && info->role != TIRX_ROLE_OPAQUE && info->role != TIRX_ROLE_MATH)
        return "has a role that only built-in operators can have";
    if (info->min_args < (info->role == TIRX_ROLE_MATH) || (info->max_args != -1 && info->max_args < info->min_args))
        return "has impossible counts of arguments";
    if (is_access != (info->footprint != NULL))
        return "must have both TIRX_ROLE_ACCESS and a footprint, or neither";
    if (!is_region && (info->body_params || info->constrain || info->expand_region))
        return "has the hooks of a region, but not its role";
    return NULL;
}

tirx_status tirx_register_op(tirx_ctx *ctx, const tirx_op_info *info)
{
    if (!tirx_is_dotted_name(info->name, true) || !strchr(info->name, '.'))
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "an operator's name must be like `space.name`");
    if (fault_of(info))
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "operator `%s` %s", info->name, fault_of(info));
    if (info->id != TIRX_OP_OTHER || tirx_op_find(info->name))
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "the name or id of operator `%s` is taken", info->name);
    if (extension_count == MAX_EXTENSION_OPS)
        return tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "no room to register operator `%s`", info->name);
    extensions[extension_count++] = info;
    return TIRX_OK;
}

const tirx_op_info *tirx_op_of(const tirx_node *node)
{
    const tirx_call *call = tirx_as_call(node);
    const tirx_region *region = tirx_as_region(node);
    const tirx_op *op = tirx_as_op(call ? call->op : region ? region->op : NULL);
    return op ? op->info : NULL;
}

bool tirx_is_op(const tirx_node *node, tirx_op_id id)
{
    const tirx_op_info *info = tirx_op_of(node);
    return info && info->id == id;
}

tirx_op_text tirx_unmodelled_text(const tirx_node *call)
{
    const tirx_call *opaque = tirx_is_op(call, TIRX_OP_OPAQUE) ? tirx_as_call(call) : NULL;
    const tirx_string_imm *name = opaque && opaque->args.count ? tirx_as_string_imm(opaque->args.items[0]) : NULL;
    const tirx_string_imm *reason =
        tirx_as_call(call) ? tirx_as_string_imm(tirx_find_attr(tirx_as_call(call)->attrs, "reason")) : NULL;
    tirx_op_text said;
    if (reason && tirx_op_of(call)->role == TIRX_ROLE_INSTRUCTION) {
        (void)snprintf(said.text, sizeof said.text, "%s", reason->value);
        return said;
    }
    reason = opaque ? reason : NULL;
    (void)snprintf(said.text, sizeof said.text, "`%.90s` is not modelled%s%.200s",
                   name ? name->value : tirx_op_of(call)->name, reason ? ": " : "", reason ? reason->value : "");
    return said;
}

const tirx_node *tirx_launch_field(const tirx_region *entry, const char *field)
{
    const tirx_tuple *names = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.launch_fields"));
    for (size_t i = 0; names && i < names->fields.count && i < entry->args.count; i++) {
        const tirx_string_imm *name = tirx_as_string_imm(names->fields.items[i]);
        if (name && strcmp(name->value, field) == 0)
            return entry->args.items[i];
    }
    return NULL;
}
